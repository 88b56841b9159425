"""Records that do not count: those in quarantine, and duplicates. There may be millions."""

from collections import Counter

from lastro.evidence.cases import record_cases_taken_up, usual_owner
from lastro.evidence.scoped.known import require_cause
from lastro.evidence.scoped.loads import require_load
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.workings import work_out
from lastro.lake.engine import among
from lastro.pipeline.loads import IDS_PER_LOAD, load_and_number, record_label

_QUARANTINED = "gold.findings where kind in ('conflict', 'quarantine')"
_QUARANTINE_COLUMNS = "record_id, case_id, status as reason, detail, date, currency, amount"
# Types stay apart, since a capture, its settlement and its refund do not add up.
_WANTING_TERMS = """
    select
        reason, provider, contract_id,
        case when reason = 'unknown_partner' then recipient end as recipient, type, currency,
        arg_min(detail, record_id) as detail, min(record_id) as record_id, count(*) as records,
        sum(amount) as amount, min(event_date) as first_date, max(event_date) as last_date
    from silver.current_events
    where verdict = 'rejected'
        and reason in (
            'no_contract', 'unknown_partner', 'ambiguous_contract', 'overlapping_contract'
        )
    group by all
    order by records desc, record_id
"""


def quarantine_groups(reader: Reader) -> list[Row]:
    """By reason and owner. `open` are those on which no one has ruled."""
    published = reader.whole()

    def count() -> list[Row]:
        found = published.engine.rows(
            f"select status, count(*) as n from {_QUARANTINED} group by 1"
        )
        records = Counter(
            {(r["status"], usual_owner(published, r["status"])): r["n"] for r in found}
        )
        decided = Counter[tuple[str, str]]()
        for case in _taken_up(reader).values():
            records[case["cause"], usual_owner(published, case["cause"])] -= 1
            records[case["cause"], case["owner"]] += 1
            decided[case["cause"], case["owner"]] += case["state"] != "open"
        return [
            {"reason": reason, "owner": owner, "records": n, "open": n - decided[reason, owner]}
            for (reason, owner), n in sorted(records.items(), key=lambda each: (-each[1], each[0]))
            if n
        ]

    return reader.of_logs.get("quarantine groups", count)


def quarantined(
    reader: Reader, offset: int, size: int, *, reason: str = "", owner: str = "", load: str = ""
) -> tuple[list[Row], int]:
    """One page, in order of arrival, and how many there are in all."""
    published, taken_up = reader.whole(), _taken_up(reader)
    reasons = {group["reason"] for group in quarantine_groups(reader)}
    require_cause(reason, reasons)
    tests = [_in_load(reader, load), among("status", [reason] if reason else None)]
    if owner:
        usual = [each for each in reasons if usual_owner(published, each) == owner]
        given = [case_id for case_id, case in taken_up.items() if case["owner"] == owner]
        tests.append(
            f"if({among('case_id', taken_up)}, {among('case_id', given)}, {among('status', usual)})"
        )
    source = " and ".join([_QUARANTINED, *tests])
    rows, count = _page(reader, _QUARANTINE_COLUMNS, source, offset, size)
    for row in rows:
        case = taken_up.get(row["case_id"])
        row["owner"] = case["owner"] if case else usual_owner(published, row["reason"])
        row["state"] = case["state"] if case else "open"
    return rows, count


def duplicates(reader: Reader, offset: int, size: int, *, load: str = "") -> tuple[list[Row], int]:
    """One page, each with the record that it `repeats`, and how many there are in all."""
    work_out(reader.whole(), "duplicates")
    source = f"found.duplicates where {_in_load(reader, load)}"
    rows, count = _page(reader, "*", source, offset, size)
    for row in rows:
        earlier = row.pop("related_record_id")
        row["repeats"] = earlier and record_label(earlier)
    return rows, count


def wanting_terms(reader: Reader) -> list[Row]:
    """Events that wait for a contract or a partner. `id` and `detail` are of a group's first."""
    engine = reader.whole().engine
    return reader.of_tables.get(
        "wanting terms", lambda: [_placed(reader, row) for row in engine.rows(_WANTING_TERMS)]
    )


def _taken_up(reader: Reader) -> dict[str, Row]:
    return reader.of_logs.get(
        "records taken up",
        lambda: {case["case_id"]: case for case in record_cases_taken_up(reader.published)},
    )


def _in_load(reader: Reader, label: str) -> str:
    return f"record_id // {IDS_PER_LOAD} = {require_load(reader, label).id}" if label else "true"


def _page(
    reader: Reader, columns: str, source: str, offset: int, size: int
) -> tuple[list[Row], int]:
    engine = reader.published.engine
    [total] = engine.rows(f"select count(*) as n from {source}")
    # Sorting the ids alone keeps a late page as quick as the first.
    ids = f"select record_id from {source} order by record_id limit {size:d} offset {offset:d}"
    query = f"select {columns} from {source} and record_id in ({ids}) order by record_id"
    return [_placed(reader, row) for row in engine.rows(query)], total["n"]


def _placed(reader: Reader, row: Row) -> Row:
    record_id = row.pop("record_id")
    load = reader.published.loads[load_and_number(record_id)[0]]
    return {"id": record_label(record_id), "received_as": load.received_as} | row
