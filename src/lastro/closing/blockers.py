"""What keeps a month from closing."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

import sqlalchemy as sa

from lastro.collect.tables import collector_cursors
from lastro.core.business_days import is_business_day
from lastro.evidence.cases import undecided
from lastro.evidence.months import History
from lastro.evidence.published import Published
from lastro.evidence.totals import failing_sources
from lastro.formats.records import LINKS
from lastro.lake.engine import Row
from lastro.pipeline.loads import Load, count_unread
from lastro.review.months import last_day, month_name

# The days that each load speaks for. A statement's are those that it covers, lines or not.
_DAYS = """
    with spans as (
        select batch_id, event_date as first_day, event_date as last_day from silver.event_totals
        union all select batch_id, first_day, last_day from silver.coverage
        union all select batch_id, order_date, order_date from silver.orders
        union all select batch_id, date, date from silver.invoices
        union all select batch_id, date, date from silver.compositions
    )
    select
        batch_id,
        bool_or(first_day <= $last and last_day >= $first) as is_of_month,
        max(last_day) filter (first_day <= $today) as last_day
    from spans
    where first_day is not null
    group by batch_id
"""


@dataclass(frozen=True)
class Blocker:
    """`kind` is not_ended, earlier_month, source, awaiting_statement or case."""

    kind: str
    detail: str
    source: str | None = None
    case_id: str | None = None
    owner: str | None = None
    provider: str | None = None
    settlement_batch: str | None = None
    partner: str | None = None
    currency: str | None = None
    amount: Decimal | None = None


def blockers(
    published: Published, past: History, found: list[Row], month: date, vouched: Collection[str]
) -> Iterator[Blocker]:
    if published.workspace.today() <= last_day(month):
        yield Blocker("not_ended", f"{month_name(month)} has not ended")
    for earlier in past.open_months():
        if earlier < month:
            yield Blocker("earlier_month", f"{month_name(earlier)} is still open: close it first")
    for source, gap in source_gaps(published, month).items():
        if source not in vouched:
            yield Blocker("source", f"the source {source} {gap}", source=source)
    for place, row in sorted(past.current.items(), key=lambda item: item[0]):
        if place.month <= month and row["status"] == "awaiting_statement":
            _, provider, batch, partner, currency = place
            detail = (
                f"batch {batch} of {provider}, partner {partner}, due {row['due_date']}, "
                f"awaits a statement of {row['paid_by'] or partner}"
            )
            key = (provider, batch, partner, currency)
            yield Blocker("awaiting_statement", detail, None, None, None, *key, row["payable"])
    for case in undecided(found, month):
        subject = f"batch {case['settlement_batch']}, partner {case['partner']}"
        if case["record_id"]:
            subject = published.place(case["record_id"])
        state = "undecided" if case["state"] == "open" else "carried to this month or before"
        detail = f"case {case['case_id']} is {state}: {case['cause']}, {subject}"
        fields = ("case_id", "owner", "provider", "settlement_batch", "partner", "currency")
        yield Blocker("case", detail, **{name: case[name] for name in (*fields, "amount")})


def source_gaps(published: Published, month: date) -> dict[str, str]:
    """A failing source counts even if it is not expected: what it holds back is unknown."""
    gaps = _undelivered(published, month)
    for source, words in failing_sources(published).items():
        if source in gaps:
            gaps[source] += ", and its last attempt failed, so the figures are partial"
        else:
            gaps[source] = f"{words}, so the figures are partial"
    return gaps


def _undelivered(published: Published, month: date) -> dict[str, str]:
    """What each expected source lacks: something of the month, or a sign that it saw its end.

    A file's own time is no such sign, since an export of half a month can be copied at any time.
    """
    expected = [name for name, source in published.settings.sources.items() if source.expected]
    if not expected:
        return {}
    end, zone = last_day(month), published.settings.timezone
    closing_day = end
    while not is_business_day(closing_day, published.settings.holidays):
        closing_day -= timedelta(days=1)
    found = published.engine.rows(_DAYS, first=month, last=end, today=published.workspace.today())
    days = {row["batch_id"]: row for row in found}
    held = published.publication.inputs.held_loads if published.publication else []
    collected, gaps = _collected(published, month), {}
    for source in (name for name in expected if name not in collected):
        loads = [load for load in published.loads.values() if load.source == source]
        read = [load for load in loads if load.status == "landed" and load.id not in held]
        # A table of links has no dates, so only its arrival can speak for it.
        arrivals = [load.ingested_at.astimezone(zone) for load in read if load.kind == LINKS]
        if any(arrival.date() > end for arrival in arrivals):
            continue
        spans = [days[load.batch_id] for load in read if load.batch_id in days]
        reach = max((span["last_day"] for span in spans if span["last_day"]), default=month)
        if not any(span["is_of_month"] for span in spans):
            gaps[source] = f"has sent nothing for {month_name(month)}{_not_counted(loads, held)}"
        elif reach < closing_day:
            gaps[source] = f"stops at {reach}, before the month's end{_not_counted(loads, held)}"
    return gaps


def _collected(published: Published, month: date) -> set[str]:
    """The collectors that have read every list to its end, up to a time after the month."""
    zone, lists = published.settings.timezone, defaultdict(list)
    with published.workspace.database.read() as connection:
        for cursor in connection.execute(sa.select(collector_cursors)):
            is_past = cursor.until.astimezone(zone).date() > last_day(month)
            lists[cursor.collector].append(is_past and cursor.position is None)
    return {collector for collector, each in lists.items() if all(each)}


def _not_counted(loads: list[Load], held: list[int]) -> str:
    notes = []
    if waiting := sum(load.id in held for load in loads):
        notes.append(f"{waiting:,} file(s) wait for `lastro schemas approve`")
    if failed := count_unread(loads):
        notes.append(f"{failed:,} file(s) could not be read")
    return f" ({', '.join(notes)})" if notes else ""
