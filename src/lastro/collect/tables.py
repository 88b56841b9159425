"""How far each list of each collector has been read."""

import sqlalchemy as sa

from lastro.store.database import Instant, metadata

collector_cursors = sa.Table(
    "collector_cursors",
    metadata,
    sa.Column("collector", sa.Text, primary_key=True),
    sa.Column("listing", sa.Text, primary_key=True),
    # A hash of the settings that chose the records. Under others, the cursor means nothing.
    sa.Column("scope", sa.Text, nullable=False),
    sa.Column("since", Instant, nullable=False),
    sa.Column("until", Instant, nullable=False),
    # The next page, as JSON. Null once the window has been read to its end.
    sa.Column("position", sa.Text),
    sa.Column("open_since", Instant),
)
