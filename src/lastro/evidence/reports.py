"""The reports, by name."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import get_args

from lastro.core.errors import RefusedError
from lastro.evidence import audits, bank, cases, documents, history, months
from lastro.evidence.fee_classes import show_classes
from lastro.evidence.listing import Days, Listing, NamedDate, Request
from lastro.evidence.load_control import caveats, load_rows, quarantine_rows
from lastro.evidence.published import Published, open_published
from lastro.evidence.slices import sliced_partners, sliced_rows, sliced_summary, undated_sales
from lastro.evidence.totals import AMOUNTS, APART
from lastro.evidence.workings import sourced
from lastro.lake.engine import Row
from lastro.store.workspace import Workspace

_MOVEMENTS = """
    select
        * exclude (observed_at) replace (if(type = 'fee', -amount, amount) as amount),
        competence_of(sale_date, event_date) as competence
    from silver.current_events
    left join found.fee_classes on wording_id = found.wording_id(provider, type, kind, description)
    where is_counted and is_charge(type) and fee_basis is null
    order by event_date, record_id
"""
_EVERY_DATE: dict[NamedDate, str | None] = dict.fromkeys(get_args(NamedDate))


@dataclass(frozen=True)
class Report:
    """The summary is one row. `warnings` name what has arrived and is not in the figures.

    `scope` says in words which publication and days were asked for, if any were.
    """

    name: str
    columns: list[str]
    rows: list[Row]
    warnings: list[str]
    scope: str = ""
    days: Days | None = None


def report(
    workspace: Workspace,
    name: str,
    *,
    currency: str | None = None,
    as_of: history.AsOf | None = None,
    days: Days | None = None,
) -> Report:
    """Totals are in `currency`, or else the workspace's. Lists hold all, unless one is named.

    `as_of` is a publication's number, or a day or a time at which it was the latest.
    """
    number = None if as_of is None else history.publication_at(workspace, as_of)
    with open_published(workspace, number) as published:
        found = report_of(published, name, currency, days)
        warnings = [*caveats(published), *found.warnings]
        if name == "summary" and (total := found.rows[0])["other_currencies"]:
            # Else a misspelt currency would give a column of zeros, and no word on why.
            warnings += [] if total["events"] else [f"no event counts in {total['currency']}"]
        return replace(found, warnings=warnings)


def report_of(
    published: Published,
    name: str,
    currency: str | None,
    days: Days | None,
    kept: Callable[[Hashable, Callable[[], list[Row]]], list[Row]] = lambda _, work: work(),
) -> Report:
    """Its warnings are only those of the filter. `kept` may remember rows before that."""
    if name not in REPORTS:
        raise RefusedError(f"there is no report {name!r}: choose one of {', '.join(REPORTS)}")
    listing = REPORTS[name]
    if days and days.by not in listing.dates:
        others = f"it has {', '.join(listing.dates)}" if listing.dates else "it has none"
        raise RefusedError(f"the report {name} has no {days.by} date to filter by: {others}")
    warnings = []
    if days and listing.is_monthly and days != days.in_whole_months():
        days = days.in_whole_months()
        warnings.append("each row is a whole month, so the filter covers whole months")
    own_filter = days if days and listing.dates[days.by] is None else None
    request = Request(published, currency or published.settings.currency, own_filter)
    found = kept((name, request.currency, own_filter, "whole"), lambda: list(listing.rows(request)))
    rows = [row for row in found if currency is None or row.get("currency") in (currency, None)]
    if days:
        rows, undated = _dated(rows, days, listing.dates[days.by])
        if undated:
            warnings.append(f"{undated:,} row(s) have no {days.by} date, and are left out")
        elif own_filter and days.by == "sale":
            warnings += undated_sales(published, with_rows=listing.dates is _EVERY_DATE)
    # Each row says what was asked for, since a file has no other place for it.
    asked: Row = {}
    scope = []
    if published.as_it_stood and published.publication:
        asked["as_of"] = published.publication.id
        scope.append(f"As of publication {published.publication.id}, {_clock(published)}.")
    if days:
        first, last = days.span
        asked |= {"filtered_by": days.by, "from": days.first and first, "to": days.last and last}
        scope.append(f"By {days.described()}.")
    columns = listing.columns.split() + ["is_part"] * bool(days and name == "reconciliation")
    rows = [{key: row[key] for key in columns} | asked for row in rows]
    return Report(name, [*columns, *asked], rows, warnings, " ".join(scope), days)


def _dated(rows: list[Row], days: Days, field: str | None) -> tuple[list[Row], int]:
    """Return the rows inside the days, and the number of those that lack the date."""
    if field is None:
        dated = [row for row in rows if not row.get("is_undated")]
        return dated, len(rows) - len(dated)
    return [r for r in rows if days.holds(r[field])], sum(row[field] is None for row in rows)


def _movements(request: Request) -> list[Row]:
    show_classes(request.published)
    return sourced(request.published, _MOVEMENTS)


def _clock(published: Published) -> str:
    return f"{published.now.astimezone(published.settings.timezone):%Y-%m-%d %H:%M}"


REPORTS = {
    "summary": Listing(
        sliced_summary,
        f"""status currency received accepted duplicate rejected events allocations
        {" ".join(AMOUNTS + APART)} partial_because as_reported other_currencies publication""",
        shown="",
        dates=_EVERY_DATE,
    ),
    "partners": Listing(
        sliced_partners,
        f"partner name currency {' '.join(AMOUNTS + APART)} allocations status",
        "partner gross fees tax_withheld expected confirmed difference provision available",
        _EVERY_DATE,
    ),
    "reconciliation": Listing(
        sliced_rows,
        """provider settlement_batch partner currency due_date expected carried_in payable
        confirmed difference status gross fees tax_withheld provision allocations kind for_others
        diverted via_balance own_confirmed passed_on own_difference""",
        """provider settlement_batch partner currency due_date expected carried_in payable
        confirmed difference status""",
        _EVERY_DATE,
    ),
    "movements": Listing(
        _movements,
        """provider event_date type kind partner settlement_batch currency amount description
        source_file source_record_id fee_class""",
        "provider event_date type kind fee_class partner currency amount description",
        {"sale": "sale_date", "settlement": "event_date", "competence": "competence"},
    ),
    "quarantine": Listing(
        lambda request: quarantine_rows(request.published),
        """reason owner state detail source_file source_record_id batch_id kind provider payment_id
        installment type settlement_batch order_id account date currency amount""",
        "reason owner source_file source_record_id detail",
        {"sale": "sale_date", "settlement": "event_date", "competence": "competence"},
    ),
    "loads": Listing(
        lambda request: load_rows(request.published, request.currency, request.days),
        """batch_id source_file status received accepted duplicate rejected detail source kind
        format received_as currency amount_received amount_accepted amount_duplicate
        amount_rejected last_date source_time ingested_at duration_ms schema_version code_version
        sha256""",
        "batch_id received_as status received accepted duplicate rejected detail",
        dict.fromkeys(("sale", "settlement", "competence")),
    ),
    **bank.REPORTS,
    **cases.REPORTS,
    **documents.REPORTS,
    **audits.REPORTS,
    **months.REPORTS,
    **history.REPORTS,
}
