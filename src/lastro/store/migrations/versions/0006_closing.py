"""Closed months, their rows as frozen, and the lines posted from them."""

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import make_append_only

revision = "0006"
down_revision = "0005"


def _required(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _key(name: str, *references: sa.ForeignKey) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, *references, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "closings",
        _key("id"),
        sa.Column("month", sa.Date, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        *_required("action", "actor"),
        sa.Column("publication_id", sa.Integer, nullable=False),
        sa.Column("last_decision", sa.Integer),
        sa.Column("pack", sa.Text),
        sa.Column("manifest_sha256", sa.Text),
        sa.Column("reason", sa.Text),
    )
    op.create_table(
        "closed_rows",
        _key("closing_id", sa.ForeignKey("closings.id")),
        _key("position"),
        sa.Column("month", sa.Date, nullable=False),
        *_required("row_key"),
        sa.Column("before", sa.Text),
        sa.Column("after", sa.Text),
    )
    op.create_index("closed_rows_key", "closed_rows", ["row_key"])
    op.create_table(
        "postings",
        _key("id"),
        sa.Column("closing_id", sa.Integer, sa.ForeignKey("closings.id"), nullable=False),
        *_required("company", "file_name", "sha256"),
    )
    op.create_table(
        "posted_lines",
        _key("posting_id", sa.ForeignKey("postings.id")),
        _key("line"),
        sa.Column("month", sa.Date, nullable=False),
        *_required("row_key", "kind"),
    )
    op.create_index("posted_lines_key", "posted_lines", ["row_key"])
    for table in ("closings", "closed_rows", "postings", "posted_lines"):
        make_append_only(table)
