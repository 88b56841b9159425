"""The audit trail, partners and contracts."""

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import approval_columns, freeze_once_approved, make_append_only

revision = "0001"
down_revision = None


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
        *approval_columns(),
        sa.UniqueConstraint("partner_id", "number", name="partner_versions_numbered"),
    )
    freeze_once_approved("partner_versions", "partner_id, approved_on")

    op.create_table(
        "contract_versions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("contract_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("valid_from", sa.Date, nullable=False),
        sa.Column("valid_to", sa.Date),
        sa.Column("ends_on", sa.Date),
        *approval_columns(),
        sa.UniqueConstraint("contract_id", "number", name="contract_versions_numbered"),
    )
    freeze_once_approved("contract_versions", "contract_id, valid_from, valid_to")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE EXTENSION IF NOT EXISTS btree_gist")
        op.execute(
            "ALTER TABLE contract_versions ADD CONSTRAINT contract_versions_no_overlap "
            "EXCLUDE USING gist (contract_id WITH =, daterange(valid_from, ends_on, '[]') WITH &&) "
            "WHERE (status = 'approved')"
        )
