"""What counts in the figures, and may be wrong for a reason that no single file shows."""

from collections.abc import Iterator

from lastro.evidence.published import Published

# A Pix is credited whole, and a bank that charges for it debits the tariff apart.
_FORMATS_CREDITED_WHOLE = ("pix-received",)

_WITH_NO_FEE = """
    select batch_id, sum(records) as records from silver.event_totals
    where fee_basis = 'not_stated' group by batch_id
"""
# A statement shows all of its day. If more lines of one amount count than any one file shows,
# two files probably word one movement differently. Equal amounts prove nothing, so both stay.
_REPEATED_LINES = """
    with per_file as (
        select
            account, date, currency, amount, batch_id, count(*) as shown,
            count(*) filter (verdict = 'accepted') as counted
        from silver.statement_lines
        where verdict <> 'rejected' and amount <> 0
        group by account, date, currency, amount, batch_id
    ),
    repeated as (
        select
            account, date, sum(counted) - max(shown) as lines,
            list(batch_id) filter (counted > 0) as batch_ids
        from per_file
        group by account, date, currency, amount
        having lines > 0
    )
    select
        account, sum(lines) as lines, min(date) as first_day, max(date) as last_day,
        list_sort(list_distinct(flatten(list(batch_ids)))) as batch_ids
    from repeated
    group by account
    order by account
"""
_MAX_ACCOUNTS = 5
_MAX_FILES = 4


def doubts(published: Published) -> Iterator[str]:
    yield from _unstated_fees(published)
    yield from _repeated_lines(published)


def _unstated_fees(published: Published) -> Iterator[str]:
    formats = {load.batch_id: load.format for load in published.loads.values()}
    rows = published.engine.rows(_WITH_NO_FEE)
    counts = (r["records"] for r in rows if formats[r["batch_id"]] not in _FORMATS_CREDITED_WHOLE)
    if count := sum(counts):
        yield (
            f"{count:,} settlement(s) bear no fee: neither they nor their contract state one. "
            'If there is none, give the contract fee_rate = "0%"'
        )


def _repeated_lines(published: Published) -> Iterator[str]:
    names = {load.batch_id: load.received_as for load in published.loads.values()}
    rows = published.engine.rows(_REPEATED_LINES)
    for row in rows[:_MAX_ACCOUNTS]:
        files = [f"{names[batch]} ({batch})" for batch in row["batch_ids"]]
        if len(files) > _MAX_FILES:
            files[_MAX_FILES:] = [f"{len(files) - _MAX_FILES:,} more"]
        yield (
            f"account {row['account']} may count {row['lines']:,} line(s) twice, from "
            f"{row['first_day']} to {row['last_day']}: {', '.join(files)} have the same days and "
            "amounts in other words. Send each account in one format"
        )
    if others := rows[_MAX_ACCOUNTS:]:
        yield f"{len(others):,} more account(s) may count lines twice"
