"""A publication, open for reading, with the loads that its records came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lastro.core.errors import RefusedError
from lastro.formats.records import record_unit
from lastro.lake.engine import Engine, Row
from lastro.lake.publications import Publication, latest_publication
from lastro.pipeline.catalog import pipeline_engine, published_tables
from lastro.pipeline.loads import Load, load_and_number, stored_loads
from lastro.pipeline.schemas import Schema, stored_schemas
from lastro.pipeline.views import show_published
from lastro.review.decisions import Decision, stored_decisions
from lastro.store.settings import Settings
from lastro.store.workspace import Workspace


@dataclass(frozen=True)
class Published:
    """Before the first run there is no `publication`, and every table is empty."""

    workspace: Workspace
    publication: Publication | None
    loads: dict[int, Load]
    schemas: list[Schema]
    decisions: list[Decision]
    engine: Engine

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def last_load(self) -> int:
        return self.publication.inputs.last_load if self.publication else 0

    def origin(self, record_id: int) -> Row:
        load, number = load_and_number(record_id)
        return {"source_file": self.loads[load].source_file, "source_record_id": str(number)}

    def place(self, record_id: int) -> str:
        load, number = load_and_number(record_id)
        unit = record_unit(str(self.loads[load].format))
        return f"{self.loads[load].source_file}, {unit} {number}"

    def require_publication(self) -> None:
        if self.publication is None:
            raise RefusedError("nothing is published yet: use `lastro ingest`, then `lastro run`")


@contextmanager
def open_published(workspace: Workspace, as_of: int | None = None) -> Iterator[Published]:
    """The publication with the id `as_of`, or else the latest."""
    workspace.claim_database()
    with workspace.database.read() as connection:
        publication = latest_publication(connection, as_of)
        if as_of is not None and (publication is None or publication.id != as_of):
            raise RefusedError(f"there is no publication {as_of}")
        loads = {load.id: load for load in stored_loads(connection)}
        schemas, decisions = stored_schemas(connection), stored_decisions(connection)
    with pipeline_engine() as engine:
        tables = [table for table in published_tables() if not table.startswith("bronze.")]
        show_published(engine, workspace.root, publication, tables)
        yield Published(workspace, publication, loads, schemas, decisions, engine)
