"""Naming a publication's files as tables in an engine."""

from collections.abc import Sequence
from pathlib import Path

from lastro.lake.engine import Compute, Engine, scan
from lastro.lake.publications import Publication
from lastro.pipeline.catalog import code_version, model, standing_rows
from lastro.store.data_files import DataFiles

_ROWS = "gold.fact_reconciliation"
# A publication that lacks the column took nothing off its totals for it, and must keep them.
_WITH_PASSED_ON = """
    select * replace (coalesce(passed_on, 0) as passed_on)
    from ({} union all by name select cast(null as decimal(18,2)) as passed_on where false)
"""


def show_files(engine: Compute, view: str, table: str, files: list[Path]) -> None:
    engine.view_files(view, model(table).columns, files)
    if table == "silver.events":
        engine.view(view.replace(".", ".current_"), standing_rows(view))


def show_published(
    engine: Engine, files: DataFiles, publication: Publication | None, tables: Sequence[str]
) -> None:
    if publication:
        publication.paths(files, *tables)  # From a cloud, all are fetched side by side.
    for table in tables:
        show_files(engine, table, table, publication.paths(files, table) if publication else [])
    if publication and _ROWS in tables and publication.code_version != code_version():
        stored = scan(model(_ROWS).columns, publication.paths(files, _ROWS))
        engine.view(_ROWS, _WITH_PASSED_ON.format(stored))
