"""Loads, source schemas, runs and publications."""

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import make_append_only

revision = "0002"
down_revision = "0001"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_loads()
    op.create_table(
        "source_schemas",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("shape", sa.Text, nullable=False),
        sa.Column("change", sa.Text),
        sa.Column("approver", sa.Text),
        sa.Column("approved_at", INSTANT),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("started_at", INSTANT, nullable=False),
        sa.Column("duration_ms", sa.Integer, nullable=False),
        sa.Column("code_version", sa.Text, nullable=False),
        sa.Column("publication_id", sa.Integer),
        sa.Column("error", sa.Text),
        sa.Column("task_ms", sa.Text, nullable=False),
    )
    op.create_table(
        "publications",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("published_at", INSTANT, nullable=False),
        sa.Column("code_version", sa.Text, nullable=False),
        sa.Column("inputs", sa.Text, nullable=False),
        sa.Column("tables", sa.Text, nullable=False),
    )


def _create_loads() -> None:
    op.create_table(
        "loads",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("kind", sa.Text),
        sa.Column("format", sa.Text),
        sa.Column("received_as", sa.Text, nullable=False),
        sa.Column("source_file", sa.Text),
        sa.Column("sha256", sa.Text, index=True),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("schema_version", sa.Integer),
        sa.Column("records", sa.BigInteger, nullable=False),
        sa.Column("periods", sa.Text, nullable=False),
        sa.Column("warnings", sa.Text, nullable=False),
        sa.Column("resent_of", sa.Integer),
        sa.Column("error", sa.Text),
        sa.Column("error_line", sa.BigInteger),
        sa.Column("source_time", INSTANT),
        sa.Column("ingested_at", INSTANT, nullable=False),
        sa.Column("duration_ms", sa.Integer, nullable=False),
        sa.Column("code_version", sa.Text, nullable=False),
    )
    make_append_only("loads")
