"""What a director looks at first: the totals, their trend, and what is yet to come."""

from collections import defaultdict
from decimal import Decimal

from lastro.evidence.listing import Days, Request
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.scoped.reports import report
from lastro.evidence.scoped.rows import STATUS_GROUPS
from lastro.evidence.scoped.totals import summary_of_slice
from lastro.evidence.slices import narrowed, partners_of_slice, undated_sales
from lastro.evidence.totals import OWN_CONFIRMED, OWN_DIFFERENCE, ZERO

_MOST_SHOWN = 8

_ROWS = "from gold.fact_reconciliation where currency = $currency and {own}"
_MONTHS = f"""
    select
        cast(date_trunc('month', due_date) as date) as month, last_day(due_date) as last_day,
        sum(expected) as expected, sum({OWN_CONFIRMED}) as confirmed,
        sum({OWN_DIFFERENCE}) as difference,
        bool_or({STATUS_GROUPS["unknown"]}) as is_partial
    {_ROWS}
    group by all
    order by month
"""
_STATUSES = f"""
    select status, count(*) as rows, sum(expected) as expected
    {_ROWS}
    group by status
    order by rows desc, status
"""
_DIFFERENCES = f"""
    select
        provider, settlement_batch, partner, currency, due_date, status, payable, confirmed,
        difference, passed_on, {OWN_DIFFERENCE} as own_difference
    {_ROWS} and difference <> 0
    order by abs(difference) desc, due_date, provider, settlement_batch, partner
    limit {_MOST_SHOWN}
"""
_PENDING = f"""
    select
        count(*) filter (difference <> 0) as rows,
        sum({OWN_DIFFERENCE}) filter (difference < 0) as short,
        sum({OWN_DIFFERENCE}) filter (difference > 0) as over,
        count(*) filter ({STATUS_GROUPS["unknown"]}) as unknown_rows
    {_ROWS}
"""


def overview(reader: Reader, currency: str | None = None, days: Days | None = None) -> Row:
    """`months` go by due date, whichever date `days` goes by. `to_come` is never filtered."""
    published, currency = reader.published, currency or reader.settings.currency

    def rows(query: str) -> list[Row]:
        return published.engine.rows(query.format(own=reader.own_sql()), currency=currency)

    with narrowed(published, days):
        found: Row = {
            "summary": summary_of_slice(reader, currency, days),
            "partners": reader.own(partners_of_slice(Request(published, currency, days))),
            "months": rows(_MONTHS),
            "statuses": rows(_STATUSES),
            "differences": rows(_DIFFERENCES),
            "pending": rows(_PENDING)[0],
        }
    is_by_sale = days and days.by == "sale" and reader.asker.sees_all
    warnings = list(undated_sales(published)) if is_by_sale else []
    return found | {"to_come": to_come(reader, currency), "warnings": warnings}


def to_come(reader: Reader, currency: str) -> list[Row]:
    """Receivables by due month. Those that are overdue, or have no date, stand apart.

    `expected` adds up those that are known, and `unknown` counts the captures that are not.
    """
    groups = defaultdict(list)
    for row in report(reader, "receivables").rows:
        if row["currency"] in (currency, None):
            is_dated = row["due_date"] and not row["overdue"]
            when = "due" if is_dated else "overdue" if row["overdue"] else "undated"
            groups[when, row["due_date"].replace(day=1) if is_dated else None].append(row)
    months = []
    for (when, month), rows in groups.items():
        known: list[Decimal] = [row["expected"] for row in rows if row["expected"] is not None]
        months.append(
            {
                "when": when,
                "month": month,
                "expected": sum(known, ZERO) if known else None,
                "unknown": sum(row["captures"] for row in rows if row["expected"] is None),
            }
        )
    order = ("overdue", "due", "undated")
    return sorted(months, key=lambda each: (order.index(each["when"]), str(each["month"])))
