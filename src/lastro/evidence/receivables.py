"""Captures that have not been settled, and what each partner is to get of them."""

import re
from collections.abc import Iterable, Iterator

from lastro.core.business_days import next_business_day
from lastro.evidence.listing import Request
from lastro.evidence.published import Published
from lastro.evidence.workings import is_first_time, query, work_out
from lastro.lake.engine import Row
from lastro.pipeline.catalog import model
from lastro.pipeline.graph import WORDS, task_graph

_ALLOCATIONS = "silver.allocations"


def work_out_open_captures(published: Published) -> None:
    work_out(published, "instalments", "open_captures")
    engine = published.engine
    due = engine.rows("select distinct due_date from found.open_events where due_date is not null")
    local = published.settings.holidays
    deadlines = (row | {"last_day": next_business_day(row["due_date"], local)} for row in due)
    engine.load("found.deadlines", {"due_date": "date", "last_day": "date"}, deadlines)


def receivable_rows(request: Request) -> Iterable[Row]:
    published = request.published
    if not published.engine.rows(
        "select 1 from silver.event_totals where type = 'capture' limit 1"
    ):
        return []
    work_out_open_captures(published)
    work_out(published, "forecasts")
    if is_first_time(published.engine, "allocations"):
        for statement in _allocation():
            published.engine.execute(re.sub(r"\b(work|changes)\.", "forecast.", statement))
    return published.engine.rows(query("receivables"))


def _allocation() -> Iterator[str]:
    """The SQL that splits settlements in a run, so that a forecast cannot round otherwise."""
    needed = {_ALLOCATIONS}
    for task in reversed(task_graph()):
        if task.name in needed:
            needed |= {name for name in task.needs if name.startswith("work.")} - {WORDS}
    for task in task_graph():
        if task.name in needed - {_ALLOCATIONS}:
            yield model(task.name).query
    yield f"create view forecast.allocations as {model(_ALLOCATIONS).query}"
