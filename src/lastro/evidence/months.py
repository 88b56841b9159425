"""Closed months, and what later data changed in them."""

from lastro.evidence.listing import Listing

REPORTS: dict[str, Listing] = {}
