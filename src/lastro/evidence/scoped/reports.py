"""The reports, with only the rows and the columns that an asker may see."""

from dataclasses import replace
from functools import partial

from lastro.core.errors import NotFoundError
from lastro.evidence.listing import Days, NamedDate
from lastro.evidence.reports import REPORTS, Report, report_of
from lastro.evidence.scoped.names import without_shared_names
from lastro.evidence.scoped.ownership import lines_paid_to_asker, own_accounts
from lastro.evidence.scoped.pointers import own_pointers
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.scoped.totals import own_summary
from lastro.lake.engine import among
from lastro.registry.access import Asker, Right

__all__ = ["Days", "NamedDate", "Report", "dates_of", "names_for", "report"]

# Each row of these is one partner's. Any other report is only for those who see all.
_BY_PARTNER = {
    **dict.fromkeys(("summary", "partners", "reconciliation", "receivables"), Right.READ),
    **dict.fromkeys(("movements", "matches", "unmatched", "balances"), Right.READ),
    **dict.fromkeys(("cases", "closed-cases", "suggestions"), Right.REVIEW),
}
# These take seconds on a large workspace, and no load or decision changes them before a run.
_FROM_TABLES_ALONE = {"receivables", "audits", "documents", "links", "matches"}
_CREDITS_ELSEWHERE = """
    select record_label(record_id) as line from gold.unmatched_credits where not ({own})
"""


def names_for(asker: Asker) -> list[str]:
    return [name for name in REPORTS if asker.may(_BY_PARTNER.get(name, Right.OVERSEE))]


def dates_of(name: str) -> list[NamedDate]:
    """The due date comes first, where there is one, and then that of the money."""
    dates = REPORTS[name].dates if name in REPORTS else ()
    order: list[NamedDate] = ["due", "settlement", "sale", "competence"]
    return [by for by in order if by in dates]


def report(
    reader: Reader, name: str, currency: str | None = None, days: Days | None = None
) -> Report:
    """Its warnings are the filter's. Its rows are shared: copy one before changing it."""
    if name not in REPORTS:
        raise NotFoundError(f"there is no report {name}")
    reader.asker.require(_BY_PARTNER.get(name, Right.OVERSEE))
    work = partial(report_of, reader.published, name, currency, days)
    if name == "summary":  # Never kept, since time alone makes a source late.
        whole = work()
        if not reader.asker.sees_all:
            rows = [whole.rows[0] | own_summary(reader, currency, days)]
            return replace(whole, rows=rows, warnings=[])
    else:
        memo = reader.of_tables if name in _FROM_TABLES_ALONE else reader.of_logs
        whole = memo.get((name, currency, days), lambda: work(memo.get))
    if reader.asker.sees_all:
        return whole
    rows = without_shared_names(reader, _narrowed(reader, name, reader.own(whole.rows)))
    return replace(whole, rows=rows, warnings=[])


def _narrowed(reader: Reader, name: str, rows: list[Row]) -> list[Row]:
    """A line in an account that others use too may hold their money, and their names."""
    if name == "suggestions":
        # A day's credits may lie in several accounts, and a suggestion names only the first.
        query = _CREDITS_ELSEWHERE.format(own=among("account", own_accounts(reader)))
        elsewhere = {row["line"] for row in reader.published.engine.rows(query)}
        return [row for row in rows if elsewhere.isdisjoint(row["lines"])]
    if name == "matches":
        accounts, lines = own_accounts(reader), lines_paid_to_asker(reader)
        hidden = dict.fromkeys(("account", "line_amount", "description"))
        return [
            row if row["account"] in accounts or row["line"] in lines else row | hidden
            for row in rows
        ]
    if name in ("cases", "closed-cases"):
        # The text of a rejected record may quote the one that it clashes with.
        return [
            row if row["kind"] in ("difference", "credit", "reversal") else row | {"detail": None}
            for row in (own_pointers(reader, case) for case in rows)
        ]
    return rows
