"""The sheets of a closing pack."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from lastro.evidence import months
from lastro.evidence.load_control import load_rows
from lastro.evidence.published import Published
from lastro.evidence.reports import REPORTS
from lastro.formats.sheet_writing import Sheet
from lastro.lake.engine import Row
from lastro.review.decisions import ROW_KEY, Decision
from lastro.review.months import FIGURES, Closing, Place, RowChange, last_day, month_name

_MATCHES = """
    select
        matches.*, due_date, account, date, lines.amount as line_amount, description, reference
    from gold.matches
    join gold.fact_reconciliation using (provider, settlement_batch, partner, currency)
    join silver.statement_lines as lines using (record_id)
    where due_date <= $last
    order by due_date, provider, settlement_batch, partner, record_id
"""
_MATCH_COLUMNS = """due_date amount method basis account date line_amount description reference
    source_file source_record_id"""
_TAX = """
    select *, provision - tax_offset as provision_left from gold.fact_tax_position
    where competence <= $last
    order by competence, partner, currency
"""
_TAX_COLUMNS = "competence partner currency gross provision tax_withheld tax_offset provision_left"
_DECISION_COLUMNS = "id at actor action case_id reason"


def sheets_of(
    published: Published,
    closing: Closing,
    previous: Closing | None,
    changes: Sequence[RowChange],
    cases: Sequence[Row],
) -> list[Sheet]:
    month, last = closing.month, last_day(closing.month)
    own, late = months.split(month, changes)
    since = (previous and previous.last_decision) or 0
    decisions = [decision for decision in published.decisions if decision.id > since]
    rows = [months.frozen_row(place, after) for place, _, after in own if after]
    totals = ["currency", "part", "rows", *months.TOTALS, "unknown"]
    places = {change.place for change in changes}
    matches = [
        row | published.origin(row["record_id"])
        for row in published.engine.rows(_MATCHES, last=last)
        if Place.of(row) in places
    ]
    zone = published.settings.timezone
    log = [vars(each) | {"at": each.at.astimezone(zone)} for each in decisions]
    loads = load_rows(published, published.settings.currency)
    return [
        Sheet("summary", ["month", *totals], _summary(published, month, changes)),
        Sheet("partners", ["partner", "name", *totals], _partners(published, month, changes)),
        Sheet("reconciliation", [*ROW_KEY, *FIGURES, *months.OWN_PARTS], rows),
        Sheet("matches", [*ROW_KEY, *_MATCH_COLUMNS.split()], matches),
        Sheet("cases", REPORTS["cases"].columns.split(), _cases(cases, month, decisions, previous)),
        Sheet("decisions", _DECISION_COLUMNS.split(), log),
        Sheet(
            "adjustments", months.ADJUSTMENT_COLUMNS, [months.adjustment(month, c) for c in late]
        ),
        Sheet("tax position", _TAX_COLUMNS.split(), published.engine.rows(_TAX, last=last)),
        Sheet("loads", REPORTS["loads"].columns.split(), loads),
    ]


def _parts(month: date, changes: Sequence[RowChange]) -> Iterator[Row]:
    own, late = months.split(month, changes)
    yield {"part": "month", **months.totals(own)}
    if late:
        yield {"part": "adjustments", **months.totals(late)}


def _summary(published: Published, month: date, changes: Sequence[RowChange]) -> Iterator[Row]:
    currencies = {change.place.currency for change in changes} or {published.settings.currency}
    for currency in sorted(currencies):
        for part in _parts(month, [c for c in changes if c.place.currency == currency]):
            yield {"month": month_name(month), "currency": currency, **part}


def _partners(published: Published, month: date, changes: Sequence[RowChange]) -> Iterator[Row]:
    names = {row["partner"]: row["name"] for row in published.engine.rows("from gold.dim_partner")}
    groups = defaultdict(list)
    for change in changes:
        groups[change.place.partner, change.place.currency].append(change)
    for partner, currency in sorted(groups):
        whose = {"partner": partner, "name": names.get(partner), "currency": currency}
        yield from (whose | row for row in _parts(month, groups[partner, currency]) if row["rows"])


def _cases(
    cases: Sequence[Row], month: date, decisions: Sequence[Decision], previous: Closing | None
) -> Iterator[Row]:
    """Those up to the month's end, less the ones that an earlier pack shows as accepted."""
    touched = {decision.case_id for decision in decisions}
    for case in cases:
        day = case["date"]
        is_old = previous and (day is None or day <= last_day(previous.month))
        is_done = is_old and case["state"] == months.ACCEPTED and case["case_id"] not in touched
        if not is_done and (day is None or day <= last_day(month)):
            yield case
