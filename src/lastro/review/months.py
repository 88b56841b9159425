"""The append-only record of closed months: who closed what, its rows, and what was posted.

A close keeps only the rows that differ from what the closes before it had frozen. So the closes
that stand, laid one over another, give every closed row, and each change is in one of them.
"""

import hashlib
import json
from calendar import monthrange
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import sqlalchemy as sa

from lastro.formats.exports import plain_text
from lastro.registry import audit
from lastro.review.decisions import ROW_KEY
from lastro.store.database import Instant, metadata
from lastro.store.workspace import Workspace

CLOSE, REOPEN = "close", "reopen"
MANIFEST = "manifest.json"
AMOUNTS = (
    *("gross", "fees", "tax_withheld", "provision", "expected", "carried_in", "for_others"),
    *("diverted", "via_balance", "payable", "confirmed", "difference", "passed_on"),
)
# What is frozen of a row. A change to any of these is an adjustment.
FIGURES = ("kind", "due_date", "paid_by", "allocations", *AMOUNTS, "status", "decision")

Figures = Mapping[str, Any]


def _key(name: str, *references: sa.ForeignKey) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, *references, primary_key=True, autoincrement=False)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


closings = sa.Table(
    "closings",
    metadata,
    _key("id"),
    *_required(sa.Date, "month"),
    *_required(Instant, "at"),
    *_required(sa.Text, "action", "actor"),
    *_required(sa.Integer, "publication_id"),
    sa.Column("last_decision", sa.Integer),
    *(sa.Column(name, sa.Text) for name in ("pack", "manifest_sha256", "reason")),
)

closed_rows = sa.Table(
    "closed_rows",
    metadata,
    _key("closing_id", sa.ForeignKey("closings.id")),
    _key("position"),
    *_required(sa.Date, "month"),
    *_required(sa.Text, "row_key"),
    sa.Column("before", sa.Text),
    sa.Column("after", sa.Text),
    sa.Index("closed_rows_key", "row_key"),
)

# One IPL file, recorded before it is imported. Only the ledger says whether it reached the books.
postings = sa.Table(
    "postings",
    metadata,
    _key("id"),
    sa.Column("closing_id", sa.Integer, sa.ForeignKey("closings.id"), nullable=False),
    *_required(sa.Text, "company", "file_name", "sha256"),
)

posted_lines = sa.Table(
    "posted_lines",
    metadata,
    _key("posting_id", sa.ForeignKey("postings.id")),
    _key("line"),
    *_required(sa.Date, "month"),
    *_required(sa.Text, "row_key", "kind"),
    sa.Index("posted_lines_key", "row_key"),
)


@dataclass(frozen=True)
class Closing:
    """A close or a reopening. A month is its first day, and `pack` a folder in the workspace."""

    id: int
    month: date
    at: datetime
    action: str
    actor: str
    publication_id: int
    last_decision: int | None = None
    pack: str | None = None
    manifest_sha256: str | None = None
    reason: str | None = None


class Place(NamedTuple):
    """A row in the month that it is due in. If that changes, it leaves one place for another."""

    month: date
    provider: str
    settlement_batch: str
    partner: str
    currency: str

    @property
    def row_key(self) -> str:
        return json.dumps(self[1:])

    @classmethod
    def stored(cls, month: date, row_key: str) -> "Place":
        return cls(month, *json.loads(row_key))

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Place":
        return cls(row["due_date"].replace(day=1), *(row[name] for name in ROW_KEY))


class RowChange(NamedTuple):
    """`before` is None for a new row, and `after` for one that is gone."""

    place: Place
    before: Figures | None
    after: Figures | None


def month_name(month: date) -> str:
    return month.isoformat()[:7]


def last_day(month: date) -> date:
    return month.replace(day=monthrange(month.year, month.month)[1])


def closing_log(connection: sa.Connection) -> list[Closing]:
    rows = connection.execute(sa.select(closings).order_by(closings.c.id)).mappings()
    return [Closing(**row) for row in rows]


def standing(log: Iterable[Closing]) -> list[Closing]:
    """The closes that were not reopened, oldest month first."""
    stack: list[Closing] = []
    for each in log:
        if each.action == CLOSE:
            stack.append(each)
        else:
            stack.pop()
    return stack


def changes_of(connection: sa.Connection, closing: Closing) -> list[RowChange]:
    return [stored_change(*row) for row in _stored_rows(connection, closing)]


def stored_change(month: date, row_key: str, before: str | None, after: str | None) -> RowChange:
    return RowChange(Place.stored(month, row_key), _decoded(before), _decoded(after))


def record_closing(
    connection: sa.Connection, closing: Closing, changes: Sequence[RowChange] = ()
) -> None:
    connection.execute(closings.insert().values(vars(closing)))
    names = ("month", "row_key", "before", "after")
    rows = [
        {"closing_id": closing.id, "position": position, **dict(zip(names, row, strict=True))}
        for position, row in enumerate(map(_encoded, changes), start=1)
    ]
    if rows:
        connection.execute(closed_rows.insert(), rows)


def hash_of_changes(changes: Iterable[RowChange]) -> str:
    return _hash_of(map(_encoded, changes))


def pack_problems(workspace: Workspace) -> Iterator[str]:
    """What is missing or changed in any pack, also in those of months that were reopened."""
    with workspace.database.read() as connection:
        audited = {
            json.loads(row["details"])["manifest_sha256"]
            for row in audit.entries(connection)
            if row["action"] == "months.close"
        }
        closes = [each for each in closing_log(connection) if each.action == CLOSE]
        hashes = {each.id: _hash_of(_stored_rows(connection, each)) for each in closes}
    for closing in closes:
        subject = f"the closing pack of {month_name(closing.month)}"
        if closing.manifest_sha256 not in audited:
            yield f"{subject}, {closing.pack}, is not in the audit trail"
        path = f"{closing.pack}/{MANIFEST}"
        if damage := workspace.files.damage_to(path, closing.manifest_sha256):
            yield f"{subject}: {path} {damage}"
            continue
        manifest = json.loads(workspace.files.get(path) or b"")
        path = f"{closing.pack}/{manifest['workbook']['file']}"
        if damage := workspace.files.damage_to(path, manifest["workbook"]["sha256"]):
            yield f"{subject}: {path} {damage}"
        if manifest["frozen_rows_sha256"] != hashes[closing.id]:
            yield f"{subject}: the frozen rows in the database are not those that it lists"


def _stored_rows(connection: sa.Connection, closing: Closing) -> Iterable[Any]:
    row = closed_rows.c
    query = sa.select(row.month, row.row_key, row.before, row.after)
    return connection.execute(query.filter_by(closing_id=closing.id).order_by(row.position))


def _hash_of(rows: Iterable[Sequence[object]]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps(list(row), default=plain_text).encode())
    return digest.hexdigest()


def _encoded(change: RowChange) -> tuple[date, str, str | None, str | None]:
    before, after = (
        json.dumps(side, default=plain_text) if side else None
        for side in (change.before, change.after)
    )
    return change.place.month, change.place.row_key, before, after


def _decoded(text: str | None) -> Figures | None:
    if text is None:
        return None
    # A row that was frozen without it had nothing taken off in its pack.
    stored = {"passed_on": "0.00"} | json.loads(text)
    amounts = {name: Decimal(stored[name]) for name in AMOUNTS if stored[name] is not None}
    return {**stored, **amounts, "due_date": date.fromisoformat(stored["due_date"])}
