"""All that a partner needs to check a batch or a period for themselves, and nothing of others."""

from dataclasses import dataclass, replace
from datetime import date

from lastro.core.errors import RefusedError
from lastro.core.money import format_rate
from lastro.evidence.arithmetic import with_arithmetic
from lastro.evidence.listing import Days
from lastro.evidence.reversals import rows_about_reversals
from lastro.evidence.row_records import reversal_evidence
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.scoped.reports import report
from lastro.evidence.scoped.rows import RowKey, explanation, own_evidence, own_row, with_originals
from lastro.evidence.scoped.statements import statement
from lastro.evidence.slices import ROW_COLUMNS, inside
from lastro.lake.engine import among, literal
from lastro.pipeline.catalog import standing_rows
from lastro.registry.access import Role

MOST_EVENTS = 50_000

_PAYOUTS = ("payout", "payout_return")
_TRANSFERS = f"""
    select * from ({standing_rows("gold.fact_transfers")})
    semi join (
        select * from gold.fact_reconciliation
        where partner = $partner and currency = {{currency}} and {{inside}}
    ) using ({ROW_COLUMNS})
"""
_REVERSED = f"""
    select distinct {ROW_COLUMNS}, due_date
    from gold.reversed_matches
    join gold.fact_reconciliation using ({ROW_COLUMNS})
    where partner = $partner and currency = $currency and {{inside}}
    order by due_date, {ROW_COLUMNS}
"""
_RULES = """
    select
        contract_version_id, valid_from, valid_to, reference_date, share, split_base, fee_terms,
        provision_rate_ppm, residual, refund_returns_fee, approver, source_file
    from registry.contract_versions
    left join (select * from registry.shares where coalesce(partner, $partner) = $partner)
        using (contract_version_id)
    where {versions}
    order by valid_from, contract_version_id
"""


@dataclass(frozen=True)
class Dispute:
    """`subject` is a row with its explanation, or a statement. `originals` have their hashes."""

    subject: Row
    rows: list[Row]
    events: list[Row]
    rules: list[Row]
    records: list[Row]
    originals: list[Row]


def dispute_of_row(reader: Reader, key: RowKey) -> Dispute:
    reader = _as_partner(reader, (row := own_row(reader, key))["partner"])
    _require_few(row["allocations"])
    row = explanation(reader, key, MOST_EVENTS)
    records = [item for item in row["evidence"] if item["kind"] != "contract"]
    return _dispute(reader, row, [row], row["events"], records)


def dispute_of_period(
    reader: Reader, partner: str, currency: str | None, first: date | None, last: date | None
) -> Dispute:
    found, days = statement(reader, partner, currency, first, last), Days("due", first, last)
    reader, currency = _as_partner(reader, partner), found["currency"]
    rows = [
        line | {"status": line["kind"], "balance_movements": line["amount"]}
        if "amount" in line
        else line
        for line in found["lines"]
    ]
    _require_few(sum(row.get("allocations", 0) for row in rows))
    transfers = _TRANSFERS.format(currency=literal(currency), inside=inside(days))
    events = with_originals(reader, with_arithmetic(reader.published, partner, transfers))
    records = [
        line | {"kind": "statement_line", "id": line["line"], "detail": line["description"]}
        for line in report(reader, "matches", currency, days).rows
    ]
    records += [
        move | {"kind": _kind_of(move), "date": move["event_date"], "detail": move["kind"]}
        for move in report(reader, "movements", currency, Days("settlement", first, last)).rows
    ]
    # A report gives no hash. For a partner, each file's name in it begins with its load's id.
    loads = {load.batch_id: load for load in reader.published.loads.values()}
    for record in records:
        record["sha256"] = loads[record["source_file"].partition("_")[0]].sha256
    records += _reversals(reader, partner, currency, days)
    return _dispute(reader, found, rows, events, records)


def _reversals(reader: Reader, partner: str, currency: str, days: Days) -> list[Row]:
    """Each line that was undone, and each that undid one, once however many rows it bears on."""
    published, found = reader.published, {}
    query = _REVERSED.format(inside=inside(days))
    for row in rows_about_reversals(published, query, partner=partner, currency=currency):
        for item in reversal_evidence(published, row):
            found[item["id"]] = item | {"settlement_batch": row["settlement_batch"]}
    return with_originals(reader, own_evidence(reader, list(found.values())))


def _kind_of(move: Row) -> str:
    if move["type"] == "movement":
        return move["kind"] if move["kind"] in _PAYOUTS else "provider_movement"
    return "provider_charge" if move["type"] == "fee" else "adjustment"


def _as_partner(reader: Reader, partner: str) -> Reader:
    """Whoever downloads it may hand it on, so it holds what the partner could see."""
    asker = replace(reader.asker, role=Role.PARTNER, companies=frozenset({partner}))
    return replace(reader, asker=asker)


def _require_few(events: int) -> None:
    if events > MOST_EVENTS:
        raise RefusedError(
            f"that is {events:,} events, and a download holds {MOST_EVENTS:,}: choose fewer days"
        )


def _dispute(
    reader: Reader, subject: Row, rows: list[Row], events: list[Row], records: list[Row]
) -> Dispute:
    versions = among("contract_version_id", {event["contract_version_id"] for event in events})
    rules = reader.published.engine.rows(
        _RULES.format(versions=versions), partner=subject["partner"]
    )
    for rule in rules:
        ppm = rule.pop("provision_rate_ppm")
        rule["provision_rate"] = None if ppm is None else format_rate(ppm)
        if rule["residual"].startswith("remainder_to"):
            is_own = rule["residual"] == f"remainder_to:{subject['partner']}"
            rule["residual"] = "remainder_to_you" if is_own else "remainder_to_another"
    rules = with_originals(reader, rules)
    hashes = {item["source_file"]: item["sha256"] for item in (*events, *rules, *records)}
    originals = [{"source_file": file, "sha256": hashes[file]} for file in sorted(hashes)]
    return Dispute(subject, rows, events, rules, records, originals)
