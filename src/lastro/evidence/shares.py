"""Splitting an amount as a published version of a contract would."""

from collections import Counter, defaultdict

from lastro.core.splitting import split
from lastro.lake.engine import Engine, Row

_WEIGHTS = """
    select contract_version_id, basis, partner, weight, takes_remainder, residual
    from registry.shares
    join registry.weights using (contract_version_id, position)
    join registry.contract_versions using (contract_version_id)
    order by position
"""


class Shares:
    def __init__(self, engine: Engine) -> None:
        self._weights: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in engine.rows(_WEIGHTS):
            self._weights[row["contract_version_id"], row["basis"]].append(row)

    def parts(self, version: str, basis: str, cents: int) -> Counter[str]:
        """By partner. `basis` is gross, fixed, fee or chargeback."""
        if not (cents and (shares := self._weights[version, basis])):
            return Counter()
        taker = [share["takes_remainder"] for share in shares].index(True)
        weights = [share["weight"] for share in shares]
        parts = split(cents, weights, shares[0]["residual"], remainder_to=taker)
        return Counter({share["partner"]: part for share, part in zip(shares, parts, strict=True)})

    def partners(self, version: str) -> set[str]:
        return {share["partner"] for share in self._weights[version, "gross"]}
