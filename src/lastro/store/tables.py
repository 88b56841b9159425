"""The one row that says whose database this is."""

import sqlalchemy as sa

from lastro.store.database import metadata

workspace_identity = sa.Table(
    "workspace_identity", metadata, sa.Column("id", sa.Text, primary_key=True)
)
