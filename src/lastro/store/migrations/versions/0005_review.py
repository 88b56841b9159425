"""Policies, people's decisions, and the changes that new data makes to cases."""

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import approval_columns, freeze_once_approved, make_append_only

revision = "0005"
down_revision = "0004"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "policy_versions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("policy_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        *approval_columns(),
        sa.UniqueConstraint("policy_id", "number", name="policy_versions_numbered"),
    )
    freeze_once_approved("policy_versions", "policy_id")

    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("at", INSTANT, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
    )
    make_append_only("decisions")

    op.create_table(
        "case_changes",
        sa.Column("publication_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("case_id", sa.Text, primary_key=True),
        sa.Column("at", INSTANT, nullable=False),
        sa.Column("facts", sa.Text),
    )
    make_append_only("case_changes")
