"""A decision on a statement line holds for its movement, whichever copy is the accepted one."""

from lastro.evidence.published import Published
from lastro.pipeline.loads import parse_record_label
from lastro.review.decisions import Decision

_COPIES = """
    select list(record_id order by record_id) as copies
    from silver.statement_lines
    group by coalesce(related_record_id, record_id)
    having count(*) > 1 and bool_or(record_id in (select unnest($decided)))
"""


def line_of(decision: Decision) -> int:
    """The id of the record that it is about, or 0."""
    return int(decision.details.get("record_id") or parse_record_label(decision.case_id) or 0)


def copies_of_decided(published: Published) -> dict[int, tuple[int, ...]]:
    """For each line of a movement that has several and a decision, all its lines, oldest first."""
    decided = sorted({line_of(decision) for decision in published.decisions} - {0})
    rows = published.engine.rows(_COPIES, decided=decided) if decided else []
    return {copy: tuple(row["copies"]) for row in rows for copy in row["copies"]}
