"""Tables worked out from a publication while it is read. Each step is a file under `sql/`."""

from functools import cache
from pathlib import Path

from lastro.evidence.published import Published
from lastro.lake.engine import Engine, Row
from lastro.pipeline.catalog import standing_rows

SQL = Path(__file__).with_name("sql")


@cache
def query(name: str) -> str:
    return (SQL / f"{name}.sql").read_text(encoding="utf-8")


def work_out(published: Published, *steps: str) -> None:
    """Take the steps in order, each at most once while the publication is open."""
    engine = published.engine
    if is_first_time(engine, "schemas"):
        engine.execute("create schema forecast")
        tolerance = f"to_money({published.settings.tolerance_cents:d})"
        engine.execute(f"create macro found.tolerance() as {tolerance}")
        engine.view("found.allocations", standing_rows("silver.allocations"))
    for step in steps:
        if is_first_time(engine, step):
            engine.execute(query(step))


def is_first_time(engine: Engine, step: str) -> bool:
    engine.execute("create schema if not exists found")
    engine.execute("create table if not exists found.steps (step text primary key)")
    mark = "insert into found.steps values ($step) on conflict do nothing returning step"
    return bool(engine.rows(mark, step=step))


def sourced(published: Published, sql: str, **parameters: object) -> list[Row]:
    """The rows, each with its file and its place there for its `record_id`."""
    rows = published.engine.rows(sql, **parameters)
    for row in rows:
        row |= published.origin(row.pop("record_id"))
    return rows
