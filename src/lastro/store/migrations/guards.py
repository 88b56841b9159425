"""Triggers with which the database itself refuses a change, for migrations to create."""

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
