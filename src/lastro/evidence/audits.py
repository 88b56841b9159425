"""Audits that find money, and what is yet to be received."""

from lastro.evidence.listing import Listing

REPORTS: dict[str, Listing] = {}
