"""The two logs that make a case's history. Both are append-only."""

import sqlalchemy as sa

from lastro.store.database import Instant, metadata

decisions = sa.Table(
    "decisions",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("at", Instant, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("case_id", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("details", sa.Text, nullable=False),
)

case_changes = sa.Table(
    "case_changes",
    metadata,
    sa.Column("publication_id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("case_id", sa.Text, primary_key=True),
    sa.Column("at", Instant, nullable=False),
    # Null once nothing is wrong any more.
    sa.Column("facts", sa.Text),
)
