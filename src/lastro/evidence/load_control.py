"""What became of each file received, and of the records that did not count."""

from collections.abc import Iterator

from lastro.evidence.cases import record_cases_taken_up, usual_owner
from lastro.evidence.doubts import doubts
from lastro.evidence.listing import Days
from lastro.evidence.published import Published
from lastro.evidence.slices import inside
from lastro.evidence.totals import VERDICTS, ZERO
from lastro.lake.engine import Row
from lastro.pipeline.loads import Load, batch_id, count_unread
from lastro.pipeline.plan import loads_of, pending_schema
from lastro.pipeline.schemas import Schema

# Of each kind of record, the day of its sale and the day on which its money moves.
_EVENT_TOTALS = """
    select batch_id, verdict, currency, records, amount, null, event_date from silver.event_totals
"""
_EVENTS = """
    select batch_id, verdict, currency, 1, amount, sale_date, event_date from silver.current_events
"""
_VERDICT_TOTALS = """
    with parts (batch_id, verdict, currency, records, amount, sale_date, event_date) as (
        {events}
        union all
        select batch_id, verdict, currency, 1, amount, order_date, null from silver.orders
        union all
        select batch_id, verdict, currency, 1, amount, null, null from silver.links
        union all
        select batch_id, verdict, currency, 1, amount, null, date from silver.compositions
        union all
        select batch_id, verdict, currency, 1, amount, null, date from silver.statement_lines
        union all
        select batch_id, verdict, currency, 1, total, date, null from silver.invoices
    )
    select
        batch_id, verdict, cast(sum(records) as bigint) as records,
        max(coalesce(event_date, sale_date)) as last_date,
        sum(amount) filter (currency = $currency) as amount
    from parts
    where {inside}
    group by batch_id, verdict
"""
_REJECTED = """
    select
        record_id, batch_id, 'events' as kind, reason, detail, related_record_id, provider,
        payment_id, installment, type, settlement_batch, event_date as date, currency, amount,
        sale_date
    from silver.current_events
    where verdict = 'rejected'
    union all by name
    select
        record_id, batch_id, 'orders' as kind, reason, detail, order_id, order_date as date,
        currency, amount
    from silver.orders
    where verdict = 'rejected'
    union all by name
    select
        record_id, batch_id, 'links' as kind, reason, detail, order_id, provider, payment_id,
        installment, currency, amount
    from silver.links
    where verdict = 'rejected'
    union all by name
    select
        record_id, batch_id, 'compositions' as kind, reason, detail, provider, settlement_batch,
        account, date, currency, amount
    from silver.compositions
    where verdict = 'rejected'
    union all by name
    select record_id, batch_id, 'statement' as kind, reason, detail, account, date, currency, amount
    from silver.statement_lines
    where verdict = 'rejected'
    union all by name
    select
        record_id, batch_id, 'invoices' as kind, reason, detail, related_record_id, type, date,
        currency, total as amount
    from silver.invoices
    where verdict = 'rejected'
"""
_QUARANTINE = f"""
    select * from ({_REJECTED})
    semi join (from gold.findings where kind in ('conflict', 'quarantine')) using (record_id)
    order by record_id
"""


def received_file(load: Load, schemas: list[Schema]) -> Row:
    """A load as it stands on arrival. Its verdicts are unknown until a run has read it."""
    status, detail = load.status, load.error or "; ".join(load.warnings) or None
    if withdrawal := load.withdrawal:
        detail = f"withdrawn by {withdrawal.actor}: {withdrawal.reason}"
    elif load.error_line:
        detail = f"line {load.error_line}: {load.error}"
    elif load.resent_of:
        detail = f"the same file as {batch_id(load.resent_of)}"
    elif schema := pending_schema(load, schemas):
        status, detail = "schema_pending", schema.change
    return {
        "batch_id": load.batch_id,
        "source": load.source,
        "kind": load.kind,
        "format": load.format,
        "source_file": load.source_file or load.received_as,
        "received_as": load.received_as,
        "status": status,
        "detail": detail,
        "received": load.records,
        **dict.fromkeys(VERDICTS, None if load.status == "landed" else 0),
        "schema_version": load.schema_version,
        "sha256": load.sha256,
        "source_time": load.source_time,
        "ingested_at": load.ingested_at,
        "duration_ms": load.duration_ms,
        "code_version": load.code_version,
    }


def load_rows(published: Published, currency: str, days: Days | None = None) -> Iterator[Row]:
    """The amounts add up the records in `currency` as stated, whatever their type.

    With `days`, only the files that have records on them, and only those records are counted.
    """
    query = _VERDICT_TOTALS.format(events=_EVENTS if days else _EVENT_TOTALS, inside=inside(days))
    totals = published.engine.rows(query, currency=currency)
    by_verdict = {(row["batch_id"], row["verdict"]): row for row in totals}
    held = published.publication.inputs.held_loads if published.publication else []
    read = _read_by_publication(published)
    for load in published.loads.values():
        row = received_file(load, published.schemas)
        found = {v: by_verdict.get((load.batch_id, v), {}) for v in VERDICTS}
        if days and not any(found.values()):
            continue
        if days:
            row["received"] = sum(total.get("records", 0) for total in found.values())
        if load.status == "landed" and load.id in read:
            row |= {verdict: found[verdict].get("records", 0) for verdict in VERDICTS}
            row["status"] = row["status"] if load.id in held else "processed"
        amounts = {verdict: found[verdict].get("amount") for verdict in VERDICTS}
        known = [amount for amount in amounts.values() if amount is not None]
        row |= {"currency": currency, "amount_received": sum(known) if known else None}
        for verdict, amount in amounts.items():
            row[f"amount_{verdict}"] = ZERO if known and not found[verdict] else amount
        dates = (total["last_date"] for total in found.values() if total.get("last_date"))
        yield row | {"last_date": max(dates, default=None)}


def quarantine_rows(published: Published) -> Iterator[Row]:
    taken_up = {case["record_id"]: case for case in record_cases_taken_up(published)}
    for row in published.engine.rows(_QUARANTINE):
        if row["reason"] == "conflict" and row["related_record_id"]:
            row["detail"] += f": {published.place(row['related_record_id'])}"
        if row["kind"] in ("orders", "invoices"):
            row |= {"sale_date": row["date"], "event_date": None}
        row = {"event_date": row["date"], "competence": row["sale_date"] or row["date"]} | row
        usual = {"owner": usual_owner(published, row["reason"]), "state": "open"}
        case = taken_up.get(row["record_id"], usual)
        yield row | {name: case[name] for name in usual} | published.origin(row["record_id"])


def caveats(published: Published) -> Iterator[str]:
    """What the reader may believe to be in the figures, and is not."""
    loads = list(published.loads.values())
    read = _read_by_publication(published)
    waiting = sum(load.status == "landed" and load.id not in read for load in loads)
    if waiting and not published.as_it_stood:
        yield f"{waiting:,} file(s) arrived after these figures: use `lastro run`"
    if published.lacks_its_settings:
        yield "this publication did not record its settings, so today's are used"
    if gone := sum(load.is_withdrawn and load.id in read for load in loads):
        yield f"{gone:,} file(s) were withdrawn after these figures: use `lastro run`"
    if failed := count_unread(loads):
        yield f"{failed:,} file(s) could not be read: see `lastro report loads`"
    for source, failure in sorted(published.failing.items()):
        yield f"the last attempt at the source {source} failed: {failure.error}"
    yield from doubts(published)


def _read_by_publication(published: Published) -> set[int]:
    if published.publication is None:
        return set()
    return {load.id for load in loads_of(published.publication.inputs, published.loads.values())}
