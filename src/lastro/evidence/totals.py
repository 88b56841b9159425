"""The summary and the partners' totals, in one currency at a time."""

from collections.abc import Collection, Iterator
from decimal import Decimal

from lastro.evidence.cases import record_cases_taken_up
from lastro.evidence.published import Published
from lastro.evidence.unclear_reversals import doubted_partners, reversal_gaps
from lastro.lake.engine import Row, among

ZERO = Decimal("0.00")
VERDICTS = ("accepted", "duplicate", "rejected")
AMOUNTS = (
    *("gross", "fees", "tax_withheld", "expected", "confirmed", "difference"),
    *("provision", "available"),
)
# What is neither confirmed by a bank nor missing from it.
APART = ("paid_per_provider", "provider_balance_change", "diverted")
# The statuses of a row whose credit at the bank is not known, and the same as SQL.
UNKNOWN_CREDIT = ("awaiting_statement", "unmatched")
IS_UNKNOWN = among("status", UNKNOWN_CREDIT)
# What an operator collects for others, and the difference that it passes on to them, show again in
# their rows. Totals count both once, by adding up each row's own parts.
OWN_CONFIRMED = "confirmed - for_others - passed_on"
OWN_DIFFERENCE = "difference - passed_on"
OWN_PARTS = f"{OWN_CONFIRMED} as own_confirmed, {OWN_DIFFERENCE} as own_difference"
_FROM_THE_BANK = ("confirmed", "difference")

_PARTNERS = f"""
    with batches as (
        select
            partner, cast(sum(allocations) as bigint) as allocations, sum(gross) as gross,
            sum(fees) as fees, sum(tax_withheld) as tax_withheld, sum(expected) as expected,
            sum({OWN_CONFIRMED}) as confirmed, sum({OWN_DIFFERENCE}) as difference,
            sum(provision) as provision, -sum(via_balance) as provider_balance_change,
            sum(if(status = 'paid_per_provider', payable - for_others, 0)) as paid_per_provider,
            sum(diverted) as diverted,
            bool_or({IS_UNKNOWN}) as is_partial
        from gold.fact_reconciliation
        where currency = $currency
        group by partner
    ),
    offsets as (
        select partner, sum(tax_offset) as tax_offset
        from gold.fact_tax_position
        where currency = $currency
        group by partner
    )
    select
        batches.* exclude (is_partial), name, $currency as currency,
        expected - provision + coalesce(tax_offset, 0) as available,
        case when is_partial then 'partial' else 'complete' end as status
    from batches
    left join offsets using (partner)
    left join gold.dim_partner using (partner)
    order by partner
"""
_AS_REPORTED = """
    select distinct contract_id from gold.dim_contract
    where is_as_reported and status = 'approved' order by contract_id
"""


def partner_totals(published: Published, currency: str) -> list[Row]:
    rows = published.engine.rows(_PARTNERS, currency=currency)
    doubted = doubted_partners(published, currency)
    return [row | {"status": "partial"} if row["partner"] in doubted else row for row in rows]


def summary(published: Published, currency: str) -> Row:
    totals = published.engine.rows(
        """select currency, verdict, is_counted, cast(sum(records) as bigint) as records
        from silver.event_totals group by all"""
    )
    counts = {v: sum(row["records"] for row in totals if row["verdict"] == v) for v in VERDICTS}
    counted = {row["currency"]: row["records"] for row in totals if row["is_counted"]}
    partners = partner_totals(published, currency)
    reasons = list(gaps(published, currency))
    return {
        "status": "partial" if reasons else "complete",
        "currency": currency,
        "received": sum(counts.values()),
        **counts,
        "events": counted.get(currency, 0),
        "allocations": sum(row["allocations"] for row in partners),
        **add_up(published, partners),
        "partial_because": reasons,
        "as_reported": [row["contract_id"] for row in published.engine.rows(_AS_REPORTED)],
        "other_currencies": sorted(counted.keys() - {currency}),
        "publication": published.publication and published.publication.id,
    }


def add_up(published: Published, partners: list[Row]) -> dict[str, Decimal | None]:
    amounts = {}
    for name in AMOUNTS + APART:
        known = [row[name] for row in partners if row[name] is not None]
        is_known = known or (published.publication and name not in _FROM_THE_BANK)
        amounts[name] = sum(known, ZERO) if is_known else None
    return amounts


def row_gaps(
    published: Published, partners: Collection[str] | None, currency: str | None
) -> Iterator[str]:
    if published.publication is None:
        yield "nothing is published yet"
    [found] = published.engine.rows(
        f"""select
            count(*) filter (status = 'awaiting_statement') as awaiting,
            count(*) filter (status = 'unmatched') as unmatched
        from gold.fact_reconciliation
        where {among("partner", partners)} and currency = coalesce($currency, currency)""",
        currency=currency,
    )
    if found["awaiting"]:
        yield f"{found['awaiting']:,} row(s) of the reconciliation await a statement"
    if found["unmatched"]:
        yield f"{found['unmatched']:,} row(s) have only unmatched credits on their days"
    yield from reversal_gaps(published, partners, currency)


def late_sources(published: Published) -> dict[str, str]:
    """Those that are failing, or later than their cadence, each with the words for it."""
    landed = [load for load in published.loads.values() if load.status == "landed"]
    last_sent, late = {load.source: load.ingested_at for load in landed}, {}
    for source, settings in published.settings.sources.items():
        if settings.cadence and source not in last_sent:
            late[source] = f"the source {source} has sent nothing"
        elif settings.cadence and last_sent[source] + settings.cadence < published.now:
            when = last_sent[source].astimezone(published.settings.timezone)
            late[source] = f"the source {source} has sent nothing new since {when:%Y-%m-%d %H:%M}"
    failing = failing_sources(published)
    return late | {source: f"the source {source} {words}" for source, words in failing.items()}


def failing_sources(published: Published) -> dict[str, str]:
    """The words leave out the error, which may name a file that is not the reader's."""
    zone = published.settings.timezone
    return {
        source: f"has been failing since {failure.since.astimezone(zone):%Y-%m-%d %H:%M}"
        for source, failure in sorted(published.failing.items())
    }


def gaps(published: Published, currency: str | None = None) -> Iterator[str]:
    """Say why totals in that currency, or in any, are partial. A rejected record may be in any."""
    yield from row_gaps(published, None, currency)
    [found] = published.engine.rows(
        "select count(*) as records from gold.findings where kind in ('conflict', 'quarantine')"
    )
    decided = sum(case["state"] != "open" for case in record_cases_taken_up(published))
    if quarantined := found["records"] - decided:
        yield f"{quarantined:,} record(s) are in quarantine"
    yield from late_sources(published).values()
