"""The loads that people withdrew, and restored."""

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import make_append_only

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "withdrawals",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("load_id", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
    )
    make_append_only("withdrawals")
