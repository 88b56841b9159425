"""The part of a publication whose named date lies between two days."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from lastro.evidence.listing import Days, NamedDate, Request
from lastro.evidence.published import Published
from lastro.evidence.totals import APART, OWN_PARTS, partner_totals, summary
from lastro.evidence.unclear_reversals import bearing_on
from lastro.evidence.workings import work_out
from lastro.lake.engine import Row, among, literal
from lastro.review.decisions import ROW_KEY

ROW_COLUMNS = ", ".join(ROW_KEY)

_SUMS = """cast(sum(allocations) as bigint) as allocations, sum(gross) as gross, sum(fees) as fees,
    sum(tax_withheld) as tax_withheld, sum(expected) as expected, sum(provision) as provision"""
# No one can say which of a row's sales a credit paid, so these are unknown for a part of one.
_OF_A_WHOLE_ROW = """carried_in for_others diverted via_balance payable confirmed difference
    passed_on"""
_SUMMED = "allocations gross fees tax_withheld expected provision"

_ROWS = f"""
    select
        whole.* replace (
            {", ".join(f"coalesce(part.{n}, whole.{n}) as {n}" for n in _SUMMED.split())},
            {", ".join(f"if(is_part, null, {n}) as {n}" for n in _OF_A_WHOLE_ROW.split())}
        ),
        is_part,
        list_filter([
            if(status = 'paid_per_provider', status, null),
            if(via_balance <> 0, 'provider_balance_change', null),
            if(diverted <> 0, 'diverted', null)
        ], lambda name: is_part and name is not null) as unknown
    from gold.fact_reconciliation as whole
    left join (
        select {ROW_COLUMNS}, {_SUMS} from work.sliced_transfers
        group by all having sum(allocations) <> 0
    ) as part using ({ROW_COLUMNS})
    cross join lateral (select coalesce(part.allocations <> whole.allocations, false) as is_part)
    where part.allocations is not null or (whole.allocations = 0 and {{is_due_inside}})
"""
# A month's offset is all of its tax withheld, or all of its provision. A slice takes its own part
# of the same one, so that a record is worth the same in every slice.
_TAX = f"""
    select
        part.*,
        case whole.tax_offset
            when 0 then 0
            when whole.tax_withheld then part.tax_withheld
            else part.provision
        end as tax_offset
    from (
        select partner, competence_of(sale_date, event_date) as competence, currency, {_SUMS}
        from work.sliced_transfers
        group by all
        having sum(allocations) <> 0
    ) as part
    join gold.fact_tax_position as whole using (partner, competence, currency)
"""
_EVENT_TOTALS = """
    select currency, verdict, is_counted, sum(records) as records
    from {events}
    where {inside}
    group by all
    having sum(records) <> 0
"""
# A record that lacks the date could belong to any slice.
_FINDINGS = """
    select * exclude (sale_date, event_date, due_date)
    from (
        select findings.*, sale_date, date as event_date, date as due_date
        from gold.findings
        left join found.rejected_sales using (record_id)
    )
    where ({inside}) is not false or record_id in ({reversals})
"""


def events_with_due_date(events: str) -> str:
    """An event is due with its batch, or else on its own day. `events` lacks a `due_date`."""
    return f"""(
        select events.*, coalesce(batches.due_date, event_date) as due_date
        from {events} as events
        left join (
            select provider, settlement_batch, currency, max(due_date) as due_date
            from gold.fact_reconciliation
            group by all
        ) as batches using (provider, settlement_batch, currency)
    )"""


def transfers_with_due_date(transfers: str) -> str:
    return f"""(
        select transfers.*, due_date
        from {transfers} as transfers
        left join gold.fact_reconciliation using ({ROW_COLUMNS})
    )"""


def day_by(by: NamedDate) -> str:
    """SQL for the named date of a row that has a `sale_date`, an `event_date` and a `due_date`."""
    return {
        "sale": "sale_date",
        "due": "due_date",
        "settlement": "event_date",
        "competence": "coalesce(sale_date, event_date)",
    }[by]


def inside(days: Days | None, day: str | None = None) -> str:
    """SQL for whether `day`, or else the named date, is in the slice."""
    if days is None:
        return "true"
    first, last = days.span
    return f"{day or day_by(days.by)} between date {literal(first)} and date {literal(last)}"


def sliced_rows(request: Request) -> list[Row]:
    rows = f"select *, {OWN_PARTS} from gold.fact_reconciliation"
    with narrowed(request.published, request.days):
        return request.published.engine.rows(f"{rows} order by due_date, {ROW_COLUMNS}")


def sliced_partners(request: Request) -> list[Row]:
    with narrowed(request.published, request.days):
        return partners_of_slice(request)


def sliced_summary(request: Request) -> list[Row]:
    with narrowed(request.published, request.days):
        return [with_doubts(request, summary(request.published, request.currency))]


def partners_of_slice(request: Request) -> list[Row]:
    """This, `with_doubts` and `cut_rows` are for while the tables are `narrowed`."""
    parts = defaultdict(list)
    for part in _parts(request.published, request.days, request.currency):
        parts[part["partner"]].append(part)
    totals = partner_totals(request.published, request.currency)
    return [row | _doubts(parts[row["partner"]]) for row in totals]


def with_doubts(request: Request, total: Row, partners: Collection[str] | None = None) -> Row:
    parts = _parts(request.published, request.days, request.currency, partners)
    total["partial_because"] += _left_out(parts)
    return total | _doubts(parts)


def cut_rows(
    published: Published, days: Days | None, currency: str | None, partners: Collection[str] | None
) -> list[str]:
    """Say how many rows lie partly outside the days, if any do."""
    return list(_left_out(_parts(published, days, currency, partners)))


def undated_sales(published: Published, *, with_rows: bool = True) -> Iterator[str]:
    """Warn of the events, and of the rows of the reconciliation, that no slice by sale holds."""
    work_out(published, "dated_totals")
    [found] = published.engine.rows(
        """select sum(records) as events from found.dated_events
        where is_counted and sale_date is null and not is_charge"""
    )
    if found["events"]:
        yield (
            f"{found['events']:,} event(s) have no sale date, and are in no slice by it: "
            "--by competence takes their own date instead"
        )
    query = "select count(*) as rows from gold.fact_reconciliation where allocations = 0"
    if with_rows and (rows := published.engine.rows(query)[0]["rows"]):
        yield (
            f"{rows:,} row(s) are payouts or money collected for others, which have no sale date, "
            "and are left out"
        )


def _parts(
    published: Published,
    days: Days | None,
    currency: str | None,
    partners: Collection[str] | None = None,
) -> list[Row]:
    if days is None:
        return []
    return published.engine.rows(
        f"""select partner, unknown from gold.fact_reconciliation
        where is_part and currency = coalesce($currency, currency)
            and {among("partner", partners)}""",
        currency=currency,
    )


def _left_out(parts: list[Row]) -> Iterator[str]:
    if parts:
        yield (
            f"{len(parts):,} row(s) lie partly outside these days, and are left out of confirmed "
            "and difference"
        )


def _doubts(parts: list[Row]) -> Row:
    unknown = {name: None for name in APART if any(name in part["unknown"] for part in parts)}
    return unknown | {"status": "partial"} if parts else {}


@contextmanager
def narrowed(published: Published, days: Days | None) -> Iterator[None]:
    """For a while, the tables that totals are read from hold the slice alone."""
    if days is None:
        yield
        return
    work_out(published, "dated_totals")
    engine, transfers = published.engine, transfers_with_due_date("found.dated_transfers")
    engine.view("work.sliced_transfers", f"from {transfers} where {inside(days)}")
    events = events_with_due_date("found.dated_events")
    has_no_sale = "false" if days.by == "sale" else inside(days, "due_date")
    first, last = (f"date {literal(day)}" for day in days.span)
    reversals = bearing_on("work.sliced_fact_reconciliation", first, last)
    queries = {
        "gold.fact_reconciliation": _ROWS.format(is_due_inside=has_no_sale),
        "gold.fact_tax_position": _TAX,
        "gold.findings": _FINDINGS.format(inside=inside(days), reversals=reversals),
        "silver.event_totals": _EVENT_TOTALS.format(events=events, inside=inside(days)),
    }
    names = {table: table.partition(".")[2] for table in queries}
    for table, name in names.items():
        engine.execute(f"create or replace table work.sliced_{name} as {queries[table]}")
    for table, name in names.items():
        engine.execute(f"alter view {table} rename to whole_{name}")
        engine.view(table, f"from work.sliced_{name}")
    try:
        yield
    finally:
        for table, name in names.items():
            engine.execute(f"drop view {table}")
            engine.execute(f"alter view {table.replace('.', '.whole_')} rename to {name}")
