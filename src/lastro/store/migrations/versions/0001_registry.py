"""The audit trail, partners and contracts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import make_append_only, refuse

revision = "0001"
down_revision = None


def _approval_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("source_file", sa.Text, nullable=False),
        sa.Column("source_hash", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("drafted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("approver", sa.Text),
        sa.Column("approved_at", sa.DateTime(timezone=True)),
    ]


def _freeze_once_approved(table: str, columns: str) -> None:
    approved = "OLD.approved_at IS NOT NULL"
    frozen = f"UPDATE OF id, terms, author, approver, approved_at, {columns}"
    refuse(table, "frozen", frozen, "an approved version is never edited", when=approved)
    refuse(table, "kept", "DELETE", "an approved version is never deleted", when=approved)
    if op.get_bind().dialect.name == "postgresql":
        refuse(table, "no_truncate", "TRUNCATE", "an approved version is never deleted")


def upgrade() -> None:
    op.create_table("workspace_identity", sa.Column("id", sa.Text, primary_key=True))
    op.create_table(
        "audit_trail",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("identity", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("chain_hash", sa.Text, nullable=False),
    )
    make_append_only("audit_trail")

    op.create_table(
        "partner_versions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("partner_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("approved_on", sa.Date),
        *_approval_columns(),
        sa.UniqueConstraint("partner_id", "number", name="partner_versions_numbered"),
    )
    _freeze_once_approved("partner_versions", "partner_id, approved_on")

    op.create_table(
        "contract_versions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("contract_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("valid_from", sa.Date, nullable=False),
        sa.Column("valid_to", sa.Date),
        sa.Column("ends_on", sa.Date),
        *_approval_columns(),
        sa.UniqueConstraint("contract_id", "number", name="contract_versions_numbered"),
    )
    _freeze_once_approved("contract_versions", "contract_id, valid_from, valid_to")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE EXTENSION IF NOT EXISTS btree_gist")
        op.execute(
            "ALTER TABLE contract_versions ADD CONSTRAINT contract_versions_no_overlap "
            "EXCLUDE USING gist (contract_id WITH =, daterange(valid_from, ends_on, '[]') WITH &&) "
            "WHERE (status = 'approved')"
        )
