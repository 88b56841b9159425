"""A ledger entry, taken back to the row as it was frozen and to the lines that it rests on."""

import sqlalchemy as sa

from lastro import ledger
from lastro.closing.posted import PostedLine, origin_of
from lastro.core.errors import RefusedError, StorageError
from lastro.evidence.explanation import explain_row, find_row
from lastro.evidence.months import frozen_row
from lastro.evidence.published import open_published
from lastro.formats.ipl import ONLY_CODE
from lastro.lake.engine import Row
from lastro.review import months
from lastro.review.months import Closing, Figures, RowChange, month_name
from lastro.store.workspace import Workspace


def explain_entry(
    workspace: Workspace,
    *,
    fund: str,
    lot: str,
    entry: str,
    document: str = ONLY_CODE,
    period: str | None = None,
) -> Row:
    """For an entry that no posting made, all but `entry` is None: its IPL line is its source.

    `row` is the row as the close froze it, and `before` what an earlier close had of it.
    An entry that takes a row back has only `before`, and the evidence of that.
    """
    workspace.claim_database()
    journal = ledger.Ledger.of(workspace)
    booked = ledger.find_entry(
        journal, fund, lot=lot, document=document, entry=entry, period=period
    )
    found: Row = dict.fromkeys(("entry", "kind", "closing", "row", "before", "explanation"))
    found |= {"entry": vars(booked), "warnings": []}
    line = origin_of(workspace, booked)
    if line is None:
        return found
    log, versions = _versions(workspace, line)
    closing = log[line.closing_id]
    before, after = _sides(log, line, versions)
    found |= {
        "kind": line.kind,
        "closing": {
            "month": month_name(closing.month),
            "closed_by": closing.actor,
            "publication": closing.publication_id,
            "pack": closing.pack,
            "is_reopened": closing not in months.standing(log.values()),
        },
        "row": after and frozen_row(line.place, after),
        "before": before and frozen_row(line.place, before),
    }
    shown = after or before
    source = log[max(id_ for id_, change in versions.items() if change.after == shown)]
    try:
        found["explanation"] = _explanation(workspace, line, source)
    except (RefusedError, StorageError) as error:
        cause = f"The source lines cannot be shown ({error})"
        found["warnings"].append(f"{cause}: the matched lines are in {source.pack}")
    return found


def _versions(
    workspace: Workspace, line: PostedLine
) -> tuple[dict[int, Closing], dict[int, RowChange]]:
    """The log, and the row in each close up to the entry's, by the id of the close."""
    row = months.closed_rows.c
    query = (
        sa.select(row.closing_id, row.month, row.row_key, row.before, row.after)
        .filter_by(month=line.place.month, row_key=line.place.row_key)
        .where(row.closing_id <= line.closing_id)
    )
    with workspace.database.read() as connection:
        stored = connection.execute(query.order_by(row.closing_id))
        versions = {id_: months.stored_change(*rest) for id_, *rest in stored}
        return {each.id: each for each in months.closing_log(connection)}, versions


def _sides(
    log: dict[int, Closing], line: PostedLine, versions: dict[int, RowChange]
) -> tuple[Figures | None, Figures | None]:
    """The row as it last stood otherwise, also in a reopened close, and as the entry's has it."""
    standing = months.standing(each for each in log.values() if each.id <= line.closing_id)
    frozen = [versions[each.id].after for each in standing if each.id in versions]
    after = frozen[-1] if frozen else None
    earlier = (change.after for id_, change in reversed(versions.items()) if id_ < line.closing_id)
    return next((row for row in earlier if row and row != after), None), after


def _explanation(workspace: Workspace, line: PostedLine, closing: Closing) -> Row:
    _, provider, batch, partner, currency = line.place
    with open_published(workspace, as_of=closing.publication_id) as published:
        return explain_row(published, find_row(published, batch, partner, provider, currency))
