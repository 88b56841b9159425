"""What counts in the figures, and may be wrong for a reason that no single file shows."""

from collections.abc import Iterator

from lastro.evidence.published import Published

# A Pix is credited whole, and a bank that charges for it debits the tariff apart.
_FORMATS_CREDITED_WHOLE = ("pix-received",)

_WITH_NO_FEE = """
    select batch_id, sum(records) as records from silver.event_totals
    where fee_basis = 'not_stated' group by batch_id
"""


def doubts(published: Published) -> Iterator[str]:
    formats = {load.batch_id: load.format for load in published.loads.values()}
    rows = published.engine.rows(_WITH_NO_FEE)
    counts = (r["records"] for r in rows if formats[r["batch_id"]] not in _FORMATS_CREDITED_WHOLE)
    if count := sum(counts):
        yield (
            f"{count:,} settlement(s) bear no fee: neither they nor their contract state one. "
            'If there is none, give the contract fee_rate = "0%"'
        )
