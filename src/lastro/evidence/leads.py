"""Credits that match no row, and are of just the amount that a row lacks. None is a match."""

from collections import defaultdict
from decimal import Decimal

from lastro.evidence.causes import Causes
from lastro.evidence.published import Published
from lastro.lake.engine import Row
from lastro.review.decisions import ROW_KEY

_KEY = ", ".join(ROW_KEY)
_MOST = 5
# A provider may pay into the wrong account, so any account will do. The partner's come first.
_LEADS = f"""
    with open_rows as (
        select * from work.lacking join gold.fact_reconciliation using ({_KEY})
    )
    select
        place, record_id, record_label(record_id) as id, date, amount, credits.currency, account,
        description, credits.partner
    from gold.unmatched_credits as credits
    join open_rows
        on amount = lacks and credits.currency = open_rows.currency
        and date between first_event_date - 5 and due_date + 30
    where coalesce(payer = provider, true)
        and not exists (
            select 1 from registry.pairings
            where not is_linked and pairings.record_id = credits.record_id
                and {" and ".join(f"pairings.{name} = open_rows.{name}" for name in ROW_KEY)}
        )
    order by credits.partner is distinct from open_rows.partner, abs(date - due_date), record_id
"""


def find_leads(published: Published, rows: list[Row], causes: list[Causes]) -> list[list[Row]]:
    """For each of these rows of the reconciliation, with its causes."""
    lacking = [
        {name: row[name] for name in ROW_KEY} | {"place": n, "lacks": lacks}
        for n, (row, each) in enumerate(zip(rows, causes, strict=True))
        if (lacks := _lacks(row, each)) > 0
    ]
    found = defaultdict(list)
    if lacking:
        columns = dict.fromkeys(ROW_KEY, "text") | {"place": "int", "lacks": "decimal(18,2)"}
        published.engine.load("work.lacking", columns, lacking)
        for lead in published.engine.rows(_LEADS):
            found[lead.pop("place")].append(lead)
    return [found[place][:_MOST] for place in range(len(rows))]


def _lacks(row: Row, causes: Causes) -> Decimal:
    if row["status"] == "unmatched":
        return Decimal(row["payable"])
    return -(causes.unexplained(row["difference"]) or Decimal())
