"""The ledger's rejected lines that have yet to arrive or be dismissed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    awaited = op.create_table(
        "ledger_awaited_lines",
        sa.Column("import_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("line", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text) for name in ("lot_code", "document", "entry", "content")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("is_stray", "dismissed")),
        sa.Column("settled_by", sa.Integer),
        sqlite_with_rowid=False,
    )
    by_file = defaultdict(list)
    for each in _run("SELECT * FROM ledger_imports WHERE final_status IS NOT NULL ORDER BY id"):
        by_file[each.file_name].append(each)
    for imports in by_file.values():
        for each in imports:
            if each.final_status != "DONE" and not (each.undone or each.dismissed):
                rows = _failed(each, imports) if each.event_id is None else _partial(each, imports)
                its = {"import_id": each.id, "dismissed": False}
                op.bulk_insert(awaited, [its | row for row in rows])


def _failed(failed: Any, imports: list[Any]) -> Iterator[dict[str, object]]:
    """The file is awaited as a whole, unless these very bytes, or later ones, were booked."""
    applied = [each for each in imports if each.event_id]
    standing = {each.sha256 for each in applied if not each.undone}
    if failed.sha256 not in standing and all(each.id < failed.id for each in applied):
        yield {"line": 0, "entry": None, "is_stray": True, "settled_by": None}


def _partial(partial: Any, imports: list[Any]) -> Iterator[dict[str, object]]:
    """A rejection kept only its entry code, so the next import with that code settles it."""
    later = [
        each for each in imports if (each.event_id or 0) > partial.event_id and not each.undone
    ]
    brought: dict[str, int] = {}
    for each in reversed(later):
        codes = _run(
            f"SELECT codigo FROM ledger_changes WHERE event_id = {each.event_id} "
            f"UNION SELECT entry FROM ledger_rejections WHERE import_id = {each.id}"
        )
        brought |= {code: each.id for (code,) in codes}
    for row in _run(f"SELECT * FROM ledger_rejections WHERE import_id = {partial.id}"):
        # A line whose date was not reached had shifted.
        is_known = row.entry != "ERROR" and row.calendar != "--" and row.status != "DUPLICATE"
        settled_by = brought.get(row.entry) if is_known else next((each.id for each in later), None)
        entry = row.entry if is_known else None
        yield {"line": row.line, "entry": entry, "is_stray": False, "settled_by": settled_by}


def _run(query: str) -> list[Any]:
    return list(op.get_bind().exec_driver_sql(query))
