"""What an asker may match by hand: their rows, and the lines that concern no one else."""

from lastro.core.errors import NotFoundError
from lastro.evidence.case_file import digest, require_unchanged
from lastro.evidence.scoped.ownership import lines_paid_to_asker, own_accounts
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.scoped.reports import report
from lastro.evidence.scoped.rows import RowKey, own_row
from lastro.pipeline.loads import parse_record_label
from lastro.registry.access import Right
from lastro.review.decisions import ROW_KEY, snapshot_of

_IS_THE_ROW = " and ".join(f"{name} = ${name}" for name in ROW_KEY)
_MATCHED = f"""
    select
        record_id, record_label(record_id) as line, account, date, description, reference,
        lines.amount as line_amount, matches.amount, currency, method
    from (select * from gold.matches where {_IS_THE_ROW}) as matches
    join silver.statement_lines as lines using (record_id, currency)
    order by date, record_id
"""
# The days are those on which a line may name the batch. A debit may pay a negative row.
_NEAR = f"""
    with credits as (
        select record_id, account, date, description, reference, amount, currency, reason
        from gold.unmatched_credits
        union all
        select record_id, account, date, description, reference, amount, currency, 'names_no_row'
        from silver.statement_lines
        where verdict = 'accepted' and amount < 0 and amount = $owed
            and record_id not in (select record_id from gold.matches)
    )
    select
        record_id, record_label(record_id) as line, account, date, description, reference, amount,
        currency, reason,
        record_id in (
            select record_id from registry.pairings where not is_linked and {_IS_THE_ROW}
        ) as is_ruled_out
    from credits
    where currency = $currency and date between $first - 5 and $due + 30
        and exists (
            select 1 from registry.accounts
            where accounts.partner = $partner and accounts.account = credits.account
                and date between coalesce(valid_from, date) and coalesce(valid_to, date)
        )
    order by is_ruled_out, abs(date - $due), record_id
"""
_LINES = """
    select coalesce(related_record_id, record_id) as record_id, account
    from silver.statement_lines
    where record_id = $record_id and verdict <> 'rejected'
"""
_SHOWN = (*ROW_KEY, "kind", "due_date", "status", "payable", "confirmed", "difference")


def open_credits(reader: Reader) -> list[Row]:
    """Each says whether the asker may open its original."""
    reader.asker.require(Right.REVIEW)
    accounts = None if reader.asker.sees_all else own_accounts(reader)
    return [
        row | {"has_original": accounts is None or row["account"] in accounts}
        for row in report(reader, "unmatched").rows
    ]


def require_suggestion(reader: Reader, suggestion: str) -> None:
    reader.asker.require(Right.DECIDE)
    if all(each["suggestion"] != suggestion.upper() for each in report(reader, "suggestions").rows):
        raise NotFoundError(f"there is no suggestion {suggestion}, or no longer")


def row_to_match(reader: Reader, key: RowKey) -> Row:
    """The row, its matched `lines`, and the open `credits` of its partner, the nearest first.

    Of a line that also concerns other companies, a limited asker gets only their part.
    """
    reader.asker.require(Right.REVIEW)
    engine, row = reader.published.engine, own_row(reader, key)
    names = {name: row[name] for name in ROW_KEY}
    lines = engine.rows(_MATCHED, **names)
    first = row["first_event_date"] or row["due_date"]
    owed = row["expected"] + row["for_others"]
    credits = engine.rows(_NEAR, first=first, due=row["due_date"], owed=owed, **names)
    lines = [line | {"is_own": True, "is_withheld": False} for line in lines]
    if not reader.asker.sees_all:
        accounts, paid = own_accounts(reader), lines_paid_to_asker(reader)
        shared = _shared_lines(reader)
        credits = [c for c in credits if c["account"] in accounts and c["record_id"] not in shared]
        for line in lines:
            line["is_own"] = line["account"] in accounts and line["record_id"] not in shared
            if line["account"] not in accounts and line["line"] not in paid:
                hidden = dict.fromkeys(("account", "description", "reference", "line_amount"))
                line |= hidden | {"is_withheld": True}
    for each in (*lines, *credits):
        del each["record_id"]
    found = {name: row[name] for name in _SHOWN} | {"lines": lines, "credits": credits}
    return found | {"seen": digest(found)}


def row_to_pair(reader: Reader, key: RowKey, line: str, seen: str | None) -> Row:
    """The row, once it and the line are known to be the asker's, and it is as they saw it."""
    reader.asker.require(Right.DECIDE)
    row = row_to_match(reader, key)
    found = reader.published.engine.rows(_LINES, record_id=parse_record_label(line) or 0)
    if not reader.asker.sees_all:
        accounts, shared = own_accounts(reader), _shared_lines(reader)
        found = [f for f in found if f["account"] in accounts and f["record_id"] not in shared]
    if not found:
        raise NotFoundError(f"there is no statement line {line}")
    require_unchanged(f"{row['settlement_batch']}/{row['partner']}", row["seen"], seen)
    return row


def _shared_lines(reader: Reader) -> set[object]:
    """Those that pay another company, or will from the next run, as an operator's debits do."""
    query = f"select distinct record_id from gold.matches where not ({reader.own_sql()})"
    accounts = "select record_id from silver.statement_lines where list_contains($own, account)"
    matched = reader.published.engine.rows(
        f"{query} and record_id in ({accounts})", own=[*own_accounts(reader), ""]
    )
    pairs = snapshot_of(reader.published.decisions)["pairings"]
    linked = [p for p in pairs if p["is_linked"] and not reader.asker.sees(p["partner"])]
    return {each["record_id"] for each in (*matched, *linked)}
