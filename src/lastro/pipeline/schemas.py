"""The fields that each source is known to send. A change in them waits for a person."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lastro.core.errors import RefusedError
from lastro.pipeline.tables import source_schemas
from lastro.registry import audit
from lastro.registry.audit import Actor
from lastro.store.workspace import Workspace


@dataclass(frozen=True)
class Shape:
    """A table has `columns`. In JSON, any record may leave out any optional field."""

    kind: str
    columns: list[str] | None
    unknown_fields: list[str]


@dataclass(frozen=True)
class Schema:
    source: str
    version: int
    shape: Shape
    change: str | None = None
    approver: str | None = None
    approved_at: datetime | None = None

    @property
    def is_pending(self) -> bool:
        return self.change is not None and self.approved_at is None


def stored_schemas(connection: sa.Connection) -> list[Schema]:
    rows = connection.execute(sa.select(source_schemas).order_by(source_schemas.c.version))
    return [
        Schema(
            r.source, r.version, Shape(**json.loads(r.shape)), r.change, r.approver, r.approved_at
        )
        for r in rows
    ]


def schema_for(stored: list[Schema], source: str, shape: Shape) -> Schema:
    """The stored schema that a load of this shape follows, or else a new one."""
    history = [schema for schema in stored if schema.source == source]
    approved = [s for s in history if s.shape.kind == shape.kind and not s.is_pending]
    tables = [schema for schema in approved if schema.shape.columns is not None]
    columns = set(shape.columns or ())
    known = {name for schema in approved for name in schema.shape.unknown_fields}

    changes = []
    if approved and (new := [name for name in shape.unknown_fields if name not in known]):
        changes.append(f"new field(s): {', '.join(new)}")
    # A table may have the columns of the source's last one, or of one that a person approved.
    allowed = [schema for schema in tables if schema.approved_at or schema is tables[-1]]
    if (
        shape.columns
        and allowed
        and not any(columns.issuperset(s.shape.columns or ()) for s in allowed)
    ):
        lost = [name for name in tables[-1].shape.columns or () if name not in columns]
        changes.append(f"lost column(s): {', '.join(lost)}")

    if changes:
        same = [schema for schema in history if schema.is_pending and schema.shape == shape]
    else:
        same = [s for s in approved if shape.columns is None or s.shape.columns == shape.columns]
    change = "; ".join(changes).replace("\x00", "\\0") or None
    return same[-1] if same else Schema(source, len(history) + 1, shape, change)


def keep_schema(connection: sa.Connection, schema: Schema) -> None:
    values = asdict(schema) | {"shape": json.dumps(asdict(schema.shape))}
    connection.execute(source_schemas.insert().values(values))


def approve_schemas(
    workspace: Workspace, approver: Actor, sources: Collection[str] | None = None
) -> list[Schema]:
    """Approve what is pending for these sources, or for all. The next run releases their loads."""
    with workspace.database.write("schemas") as connection:
        pending = [schema for schema in stored_schemas(connection) if schema.is_pending]
        chosen = [schema for schema in pending if sources is None or schema.source in sources]
        if unknown := set(sources or ()) - {schema.source for schema in chosen}:
            raise RefusedError(f"no schema of {min(unknown)} is pending: see `lastro schemas list`")
        for schema in chosen:
            connection.execute(
                source_schemas.update()
                .filter_by(source=schema.source, version=schema.version)
                .values(approver=approver.name, approved_at=datetime.now(UTC))
            )
            subject = f"{schema.source} v{schema.version}"
            audit.record(connection, approver, "schemas.approve", subject, change=schema.change)
    return chosen
