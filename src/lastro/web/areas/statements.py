"""A partner's statement, and the download that settles a dispute."""

from fastapi import Response

from lastro.evidence.scoped import disputes, rows
from lastro.evidence.scoped.known import require_known
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.reports import Days
from lastro.evidence.scoped.statements import statement
from lastro.evidence.scoped.totals import freshness
from lastro.registry.access import Right
from lastro.web.areas.reconciliation import Keyed
from lastro.web.dispute_sheets import dispute_download
from lastro.web.filters import ByDueDate, Paged
from lastro.web.routes import Routes
from lastro.web.visit import Here

routes = Routes("statements")


@routes.get("/statement", Right.READ)
def page(visit: Here, filters: ByDueDate, paging: Paged, partner: str = "") -> Response:
    partners = rows.choices(visit.reader)["partners"]
    partner = partner or next(iter(partners), "")
    found = api_statement(visit, partner, filters) if partner else None
    lines = paging.of(found["lines"][::-1] if found else [])
    fresh = freshness(visit.reader)
    if found:
        days = Days("due", filters.first, filters.last)
        fresh = freshness(visit.reader, found["currency"], days, partner)
        fresh |= {name: found[name] for name in ("status", "partial_because")}
    return visit.page(
        "statement.html", found=found, lines=lines, partners=partners, filters=filters, fresh=fresh
    )


@routes.get("/api/statement", Right.READ)
def api_statement(visit: Here, partner: str, filters: ByDueDate) -> Row:
    """A partner's opening balance, movements and closing balance, by due date."""
    require_known(visit.reader, currency=filters.currency)
    return statement(visit.reader, partner, filters.currency, filters.first, filters.last)


@routes.get("/statement/proof", Right.READ)
@routes.get("/api/statement/proof", Right.READ)
def api_proof_of_period(visit: Here, partner: str, filters: ByDueDate) -> Response:
    """A workbook of the partner's lines, rules, arithmetic and originals' hashes."""
    require_known(visit.reader, currency=filters.currency)
    days = (filters.currency, filters.first, filters.last)
    return dispute_download(visit, disputes.dispute_of_period(visit.reader, partner, *days))


@routes.get("/reconciliation/row/proof", Right.READ)
@routes.get("/api/reconciliation/row/proof", Right.READ)
def api_proof_of_row(visit: Here, key: Keyed) -> Response:
    """The same workbook, for one row."""
    return dispute_download(visit, disputes.dispute_of_row(visit.reader, key))
