"""The ledger's companies, and the books of each: trial balance, entries, lots and quota."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Query, Response

from lastro.core.errors import RefusedError
from lastro.evidence.scoped import ledger
from lastro.evidence.scoped.ledger import Period
from lastro.evidence.scoped.reader import Row
from lastro.registry.access import Right
from lastro.web.answers import TableFormat
from lastro.web.filters import LARGEST_PAGE, Paged, Paging, parse_days
from lastro.web.ledger_pages import download_rows, ledger_page
from lastro.web.quota_chart import quota_chart
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit

routes = Routes("ledger")

MOST_ENTRIES = 200_000

_TRIAL_BALANCE = """account name takes_entries:ledger_takes_entries
    previous_balance:ledger_previous debits:ledger_debits credits:ledger_credits balance"""
_ENTRIES = """date lote:ledger_lot documento:ledger_document entry:ledger_entry account
    counterpart:ledger_counterpart debit:ledger_debit credit:ledger_credit balance
    history:ledger_history text:ledger_text file_name:ledger_file line import_id:ledger_import"""
_LOTS = """ano:ledger_year mes:ledger_month lote:ledger_lot diareferencia:ledger_reference_day
    arquivo_ipl:ledger_file documents:ledger_documents entries:ledger_entries"""
_QUOTAS = """date net_assets:ledger_net_assets quotas:ledger_quotas quota_value:ledger_quota_value
    provisional:ledger_provisional awaits:ledger_awaits problem:detail"""


async def _period(
    first: Annotated[str, Query(alias="from", description="By the entries' date.")] = "",
    last: Annotated[str, Query(alias="to", description="Inclusive, such as 2026-05-31.")] = "",
) -> Period:
    return Period(*parse_days(first, last))


Dated = Annotated[Period, Depends(_period)]
Fund = Annotated[str, Query(description="A fund such as 003AA, or its company such as 0001/0001.")]


@routes.get("/ledger", Right.REVIEW)
def page(visit: Here, paging: Paged) -> Response:
    return ledger_page(visit, "companies", found=api_ledger_companies(visit, paging))


@routes.get("/api/ledger/companies", Right.REVIEW)
def api_ledger_companies(visit: Here, paging: Paged) -> Row:
    """The companies, each with its funds, its last import and its latest quota."""
    return paging.around(*ledger.companies(visit.reader, paging.offset, paging.size))


@routes.get("/ledger/trial-balance", Right.REVIEW)
def trial_balance_page(visit: Here, fund: Fund, period: Dated, paging: Paged) -> Response:
    # Long pages, since an account is read beside its parents.
    found = api_ledger_trial_balance(visit, fund, period, Paging(paging.page, LARGEST_PAGE))
    return _fund_page(visit, "trial_balance", fund, found=found)


@routes.get("/api/ledger/trial-balance", Right.REVIEW)
def api_ledger_trial_balance(visit: Here, fund: Fund, period: Dated, paging: Paged) -> Row:
    """By default of the last month with entries. Only rows with `takes_entries` add up."""
    found = ledger.trial_balance(visit.reader, fund, period)
    return found | paging.of(found["rows"])


@routes.get("/ledger/trial-balance/export", Right.REVIEW)
def trial_balance_export(visit: Here, fund: Fund, period: Dated, format: TableFormat) -> Response:
    found = ledger.trial_balance(visit.reader, fund, period)
    total = dict.fromkeys(("account", "takes_entries")) | found["totals"]
    rows = [*found["rows"], total | {"name": visit.language.label("ledger_total")}]
    name = _file_name(
        visit, "trial_balance", fund, found["from"], found["to"], awaits=found["awaits"]
    )
    return download_rows(visit, name, format, _TRIAL_BALANCE, rows)


@routes.get("/ledger/entries", Right.REVIEW)
def entries_page(
    visit: Here, fund: Fund, period: Dated, paging: Paged, account: str = ""
) -> Response:
    accounts = ledger.moved_accounts(visit.reader, fund)
    found = api_ledger_entries(visit, fund, account, period, paging) if account else None
    return _fund_page(visit, "entries", fund, found=found, accounts=accounts, period=period)


@routes.get("/api/ledger/entries", Right.REVIEW)
def api_ledger_entries(visit: Here, fund: Fund, account: str, period: Dated, paging: Paged) -> Row:
    """An account's entries, or a parent's, with a running balance and each one's file and line."""
    found = ledger.entries(visit.reader, fund, account, period, paging.offset, paging.size)
    return found | paging.around(found["rows"], found["count"])


@routes.get("/ledger/entries/export", Right.REVIEW)
def entries_export(
    visit: Here, fund: Fund, account: str, period: Dated, format: TableFormat
) -> Response:
    found = ledger.entries(visit.reader, fund, account, period, 0, MOST_ENTRIES)
    if (count := found["count"]) > MOST_ENTRIES:
        advice = "choose fewer days"
        raise RefusedError(
            f"that is {count:,} entries, and a download holds {MOST_ENTRIES:,}: {advice}"
        )
    parts = (found["account"], found["from"], found["to"])
    name = _file_name(visit, "entries", fund, *parts, awaits=found["awaits"])
    return download_rows(visit, name, format, _ENTRIES, found["rows"])


@routes.get("/ledger/lots", Right.REVIEW)
def lots_page(visit: Here, fund: Fund, paging: Paged) -> Response:
    return _fund_page(visit, "lots", fund, found=api_ledger_lots(visit, fund, paging))


@routes.get("/api/ledger/lots", Right.REVIEW)
def api_ledger_lots(visit: Here, fund: Fund, paging: Paged) -> Row:
    """The lots, newest first, with their counts of documents and entries."""
    return paging.of(ledger.lots(visit.reader, fund))


@routes.get("/ledger/lots/export", Right.REVIEW)
def lots_export(visit: Here, fund: Fund, format: TableFormat) -> Response:
    rows = ledger.lots(visit.reader, fund)
    return download_rows(visit, _file_name(visit, "lots", fund), format, _LOTS, rows)


@routes.get("/ledger/quota", Right.REVIEW)
def quota_page(visit: Here, fund: Fund, period: Dated, paging: Paged) -> Response:
    rows = ledger.quotas(visit.reader, fund, period)
    chart = quota_chart(rows, visit.reader.settings.holidays)
    shown = {"found": paging.of(rows), "chart": chart, "latest": next(iter(rows), None)}
    return _fund_page(visit, "quota", fund, period=period, **shown)


@routes.get("/api/ledger/quota", Right.REVIEW)
def api_ledger_quota(visit: Here, fund: Fund, period: Dated, paging: Paged) -> Row:
    """The quota of each day with entries, newest first. A day with a `problem` has null."""
    return paging.of(ledger.quotas(visit.reader, fund, period))


@routes.get("/ledger/quota/export", Right.REVIEW)
def quota_export(visit: Here, fund: Fund, period: Dated, format: TableFormat) -> Response:
    rows = ledger.quotas(visit.reader, fund, period)
    return download_rows(visit, _file_name(visit, "quota", fund), format, _QUOTAS, rows)


def _fund_page(visit: Visit, name: str, fund: str, **context: object) -> Response:
    return ledger_page(visit, name, books=ledger.about(visit.reader, fund), **context)


def _file_name(visit: Visit, title: str, *parts: object, awaits: Sequence[str] = ()) -> str:
    """A download has no room for a note, so its name says if it awaits a file."""
    label = visit.language.label
    mark = [label("partial")] if awaits else []
    return " ".join(map(str, [label(f"ledger_{title}"), *parts, *mark])).replace("/", "-")
