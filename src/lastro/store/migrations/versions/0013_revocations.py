"""Requests to revoke an approved version of a partner, a contract or a policy."""

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import refuse

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "revocations",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("version_id", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("drafted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("approver", sa.Text),
        sa.Column("approved_at", sa.DateTime(timezone=True)),
    )
    decided, message = "OLD.status <> 'draft'", "a decided revocation is never changed"
    refuse("revocations", "frozen", "UPDATE", message, when=decided)
    refuse("revocations", "kept", "DELETE", message, when=decided)
    if op.get_bind().dialect.name == "postgresql":
        refuse("revocations", "no_truncate", "TRUNCATE", message)
