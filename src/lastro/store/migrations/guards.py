"""What migrations share: columns of approval, and triggers that refuse a change."""

from typing import Any

import sqlalchemy as sa
from alembic import op


def refuse(table: str, name: str, operation: str, message: str, *, when: str = "1 = 1") -> None:
    """Make `operation`, such as `DELETE` or `UPDATE OF a, b`, fail where `when` holds."""
    trigger = f"CREATE TRIGGER {table}_{name} BEFORE {operation} ON {table}"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} WHEN {when} BEGIN SELECT RAISE(ABORT, '{message}'); END")
        return
    op.execute(
        "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "RAISE integrity_constraint_violation USING MESSAGE = TG_ARGV[0]; END $$"
    )
    scope = "STATEMENT" if operation == "TRUNCATE" else f"ROW WHEN ({when})"
    op.execute(f"{trigger} FOR EACH {scope} EXECUTE FUNCTION refuse_change('{message}')")


def make_append_only(table: str) -> None:
    message = f"{table} is append-only"
    refuse(table, "no_update", "UPDATE", message)
    refuse(table, "no_delete", "DELETE", message)
    if op.get_bind().dialect.name == "postgresql":
        refuse(table, "no_truncate", "TRUNCATE", message)


def approval_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("source_file", sa.Text, nullable=False),
        sa.Column("source_hash", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("drafted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("approver", sa.Text),
        sa.Column("approved_at", sa.DateTime(timezone=True)),
    ]


def freeze_once_approved(table: str, columns: str) -> None:
    approved = "OLD.approved_at IS NOT NULL"
    frozen = f"UPDATE OF id, terms, author, approver, approved_at, {columns}"
    refuse(table, "frozen", frozen, "an approved version is never edited", when=approved)
    refuse(table, "kept", "DELETE", "an approved version is never deleted", when=approved)
    if op.get_bind().dialect.name == "postgresql":
        refuse(table, "no_truncate", "TRUNCATE", "an approved version is never deleted")
