"""Sharing an amount among partners without losing or inventing a cent."""

from collections.abc import Sequence
from typing import Literal

Residual = Literal["largest_remainder", "listed_order", "remainder_to"]


def split(
    cents: int,
    weights: Sequence[int],
    residual: Residual = "largest_remainder",
    *,
    remainder_to: int = 0,
) -> list[int]:
    """Give each weight the floor of its exact part, then hand out the cents left over.

    `remainder_to` is the position that takes them all under the policy of that name.
    """
    total = sum(weights)
    if total <= 0 or min(weights) < 0:
        raise ValueError("weights must not be negative, and one must be above zero")
    if cents < 0:
        return [-part for part in split(-cents, weights, residual, remainder_to=remainder_to)]

    parts = [cents * weight // total for weight in weights]
    left_over = cents - sum(parts)
    if residual == "remainder_to":
        parts[remainder_to] += left_over
        return parts
    queue = [position for position, weight in enumerate(weights) if weight > 0]
    if residual == "largest_remainder":
        queue.sort(key=lambda position: -(cents * weights[position] % total))
    elif residual != "listed_order":
        raise ValueError(f"unknown residual policy {residual!r}")
    for position in queue[:left_over]:
        parts[position] += 1
    return parts
