"""Load control in the database: files received, sources' schemas and failures, and runs."""

import sqlalchemy as sa

from lastro.store.database import Instant, metadata

loads = sa.Table(
    "loads",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    # landed, resent or failed
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("kind", sa.Text),
    sa.Column("format", sa.Text),
    # Where the user had the file, and where Lastro keeps it.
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
    sa.Column("source_time", Instant),
    sa.Column("ingested_at", Instant, nullable=False),
    sa.Column("duration_ms", sa.Integer, nullable=False),
    sa.Column("code_version", sa.Text, nullable=False),
)

# A load is withdrawn while its last row here says so.
withdrawals = sa.Table(
    "withdrawals",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("at", Instant, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    # withdraw or restore
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("load_id", sa.Integer, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
)

source_schemas = sa.Table(
    "source_schemas",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("shape", sa.Text, nullable=False),
    # What sets it apart from the source's approved schemas. Null for one that needs no approval.
    sa.Column("change", sa.Text),
    sa.Column("approver", sa.Text),
    sa.Column("approved_at", Instant),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("started_at", Instant, nullable=False),
    sa.Column("duration_ms", sa.Integer, nullable=False),
    sa.Column("code_version", sa.Text, nullable=False),
    sa.Column("publication_id", sa.Integer),
    sa.Column("error", sa.Text),
    sa.Column("task_ms", sa.Text, nullable=False),
)

# One row is a spell in which a source kept failing. `error` is the latest of them.
source_failures = sa.Table(
    "source_failures",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("route", sa.Text, nullable=False),
    sa.Column("error", sa.Text, nullable=False),
    sa.Column("since", Instant, nullable=False),
    sa.Column("tried_at", Instant, nullable=False),
    sa.Column("ended_at", Instant),
)
