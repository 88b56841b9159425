"""The rows of the reconciliation, and the evidence of one."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Depends, Query, Response

from lastro.evidence.scoped import reports, rows
from lastro.evidence.scoped.known import require_known
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.rows import RowFilter, RowKey
from lastro.evidence.scoped.totals import freshness
from lastro.registry.access import Right
from lastro.web.answers import TableFormat, download_table
from lastro.web.filters import Filtered, Paged
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit

routes = Routes("figures")

_WITH_A_CASE = ("difference", "missing_credit", "unmatched")
_EXPORTED = """provider settlement_batch partner name currency due_date status gross fees
    tax_withheld expected carried_in for_others diverted via_balance payable confirmed difference
    provision own_confirmed passed_on own_difference"""


async def _wanted(
    filters: Filtered,
    status: Annotated[str, Query(description="A status, `pending` or `unknown`.")] = "",
    partner: str = "",
    provider: str = "",
    sort: Annotated[str, Query(description=f"One of {', '.join(rows.SORTS)}.")] = "due_date",
    order: Literal["asc", "desc"] = "desc",
) -> RowFilter:
    wanted = RowFilter(status, partner, provider, filters.currency, filters.search, filters.days())
    return replace(wanted, sort=sort, descending=order == "desc")


async def _key(batch: str, partner: str, provider: str = "", currency: str = "") -> RowKey:
    return RowKey(batch, partner, provider or None, currency or None)


Wanted = Annotated[RowFilter, Depends(_wanted)]
Keyed = Annotated[RowKey, Depends(_key)]


@routes.get("/reconciliation", Right.READ)
def listing(visit: Here, filters: Filtered, wanted: Wanted, paging: Paged) -> Response:
    return visit.page(
        "reconciliation/index.html",
        filters=filters,
        wanted=wanted,
        found=api_reconciliation(visit, wanted, paging),
        choices=rows.choices(visit.reader),
        statuses=[*rows.STATUS_GROUPS, *rows.STATUSES],
        sorts=rows.SORTS,
        fresh=freshness(visit.reader, wanted.currency, wanted.days, wanted.partner),
    )


@routes.get("/reconciliation/export", Right.READ)
def export(visit: Here, wanted: Wanted, format: TableFormat) -> Response:
    found, columns = _find(visit, wanted)["rows"], _EXPORTED.split()
    if days := wanted.days:
        asked = {"filtered_by": days.by, "from": days.first, "to": days.last}
        found, columns = [row | asked for row in found], [*columns, "is_part", *asked]
    return download_table(visit.language, "reconciliation", format, columns, found)


@routes.get("/reconciliation/row", Right.READ)
def row(visit: Here, key: Keyed, paging: Paged) -> Response:
    found = api_row(visit, key, paging)
    events = paging.around(found["events"], found["allocations"])
    return visit.page("reconciliation/row.html", row=found, events=events, case=_case(visit, found))


@routes.get("/api/reconciliation", Right.READ)
def api_reconciliation(visit: Here, wanted: Wanted, paging: Paged) -> Row:
    """A page of rows, with the totals of all that fit, by currency."""
    found = _find(visit, wanted, paging.offset, paging.size)
    return found | paging.around(found["rows"], found["count"])


@routes.get("/api/reconciliation/row", Right.READ)
def api_row(visit: Here, key: Keyed, paging: Paged) -> Row:
    """A row with its cause and its evidence, and a page of its events with their arithmetic."""
    return rows.explanation(visit.reader, key, paging.size, paging.offset)


def _find(visit: Visit, wanted: RowFilter, offset: int = 0, limit: int | None = None) -> Row:
    reader = visit.reader
    require_known(
        reader, partner=wanted.partner, provider=wanted.provider, currency=wanted.currency
    )
    return rows.find_rows(reader, wanted, offset, limit)


def _case(visit: Visit, row: Row) -> Row | None:
    if not visit.asker.may(Right.REVIEW) or row["status"] not in _WITH_A_CASE:
        return None
    cases = reports.report(visit.reader, "cases").rows
    return next((case for case in cases if case["case_id"] == row["row_id"]), None)
