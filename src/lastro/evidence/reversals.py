"""Statement lines that undo others: those of a row, and those that one line could undo."""

from lastro.evidence.published import Published
from lastro.lake.engine import Row
from lastro.review.decisions import ROW_KEY

_MOST_OPTIONS = 50

_LINE = """
    select
        record_id, record_label(record_id) as line, account, date, amount, currency, description,
        reference
    from silver.statement_lines
"""
_OF_LABEL = f"""
    {_LINE}
    where verdict = 'accepted' and record_id = (
        select coalesce(related_record_id, record_id)
        from silver.statement_lines
        where record_label(record_id) = upper($line)
    )
"""
_OPTIONS = f"""
    {_LINE}
    where verdict = 'accepted' and account = $account and currency = $currency
        and date between $date - 90 and $date
        and (amount < 0) <> ($amount < 0) and abs(amount) >= abs($amount)
    order by amount <> -$amount, date desc, record_id
    limit {_MOST_OPTIONS}
"""
# An operator's debit is a credit to the partner that it pays.
_OF_ROW = f"""
    select
        reversal.record_id, reversal.date, reversal.account, reversal.description, method,
        undone.record_id as undone_id, undone.date as undone_date,
        undone.description as undone_description,
        if(undone.amount < 0 and paid_by is not null, -1, 1) as direction,
        direction * reversal.amount as amount, direction * undone.amount as undone_amount,
        abs(sum(reversal.amount) over (partition by undone.record_id)) >= abs(undone.amount)
            as is_whole
    from (
        select * from gold.reversed_matches where {" and ".join(f"{n} = ${n}" for n in ROW_KEY)}
    ) as matches
    join silver.statement_lines as undone on undone.record_id = matches.record_id
    join gold.bank_reversals as reversal on reversed_record_id = undone.record_id
    left join registry.partners on partners.partner = matches.partner
    order by undone.date, undone.record_id, reversal.date, reversal.record_id
"""
_TOUCHING = """
    select *, record_label(record_id) as line, record_label(reversed_record_id) as undoes
    from gold.bank_reversals
    where $record_id in (record_id, reversed_record_id)
    order by date, record_id
"""


def accepted_line(published: Published, label: str) -> Row | None:
    """Return the line that counts for this label, which may be a copy's."""
    return next(iter(published.engine.rows(_OF_LABEL, line=label.strip())), None)


def lines_to_undo(published: Published, line: Row) -> list[Row]:
    """Return earlier lines that this one could undo: those of its amount first, then the latest."""
    facts = {name: line[name] for name in ("account", "currency", "date", "amount")}
    return published.engine.rows(_OPTIONS, **facts)


def reversals_of_row(published: Published, row: Row) -> list[Row]:
    """Return each reversal beside the line that it undoes, with amounts as the row sees them."""
    return rows_about_reversals(published, _OF_ROW, **{name: row[name] for name in ROW_KEY})


def reversals_touching(published: Published, record_id: int) -> list[Row]:
    """Return the line's own row of `gold.bank_reversals`, and those of the lines that undo it."""
    return rows_about_reversals(published, _TOUCHING, record_id=record_id)


def rows_about_reversals(published: Published, query: str, **parameters: object) -> list[Row]:
    """A closed month may rest on a publication of older code, which undid no line."""
    if published.publication and "gold.bank_reversals" not in published.publication.tables:
        return []
    return published.engine.rows(query, **parameters)
