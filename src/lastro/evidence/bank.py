"""Reports of what reached the bank, and of what did not."""

from collections.abc import Iterable

from lastro.evidence.listing import Listing, Request
from lastro.lake.engine import Row


def _unmatched(request: Request) -> Iterable[Row]:
    rows = request.published.engine.rows("from gold.unmatched_credits order by date, record_id")
    return (row | request.published.origin(row["record_id"]) for row in rows)


REPORTS = {
    "unmatched": Listing(
        _unmatched,
        """partner account date amount currency description reference reason suggested_batch
        source_file source_record_id""",
        "partner account date currency amount description reason suggested_batch",
        {"settlement": "date"},
    ),
}
