"""Orders, invoices and payments, set against each other."""

from lastro.evidence.listing import Listing

REPORTS: dict[str, Listing] = {}
