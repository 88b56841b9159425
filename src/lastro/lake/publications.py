"""A publication names every table's version and files. Readers see one whole, or none of it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from lastro.core.errors import RefusedError
from lastro.lake.tables import publications


@dataclass(frozen=True)
class DataFile:
    name: str
    rows: int
    size: int
    sha256: str


@dataclass(frozen=True)
class TableVersion:
    version: int
    files: tuple[DataFile, ...]


@dataclass(frozen=True)
class Inputs:
    """What the tables were computed from: loads up to `last_load`, and a registry snapshot."""

    last_load: int
    held_loads: list[int]
    registry_hash: str
    has_rules: bool


@dataclass(frozen=True)
class Publication:
    id: int
    published_at: datetime
    code_version: str
    inputs: Inputs
    tables: Mapping[str, TableVersion]

    def paths(self, root: Path, table: str) -> list[Path]:
        files = self.tables[table].files if table in self.tables else ()
        return [table_folder(root, table) / file.name for file in files]


def table_folder(root: Path, table: str) -> Path:
    return root.joinpath("lake", *table.split("."))


def latest_publication(connection: sa.Connection, up_to: int | None = None) -> Publication | None:
    newest = sa.select(publications).order_by(publications.c.id.desc()).limit(1)
    if up_to is not None:
        newest = newest.where(publications.c.id <= up_to)
    row = connection.execute(newest).first()
    if row is None:
        return None
    tables = {
        name: TableVersion(table["version"], tuple(DataFile(**file) for file in table["files"]))
        for name, table in json.loads(row.tables).items()
    }
    inputs = Inputs(**json.loads(row.inputs))
    return Publication(row.id, row.published_at, row.code_version, inputs, tables)


def publish(connection: sa.Connection, publication: Publication) -> None:
    """Its id follows that of the publication it was built on, so only one run can take it."""
    values = asdict(publication)
    values |= {name: json.dumps(values[name]) for name in ("inputs", "tables")}
    try:
        connection.execute(publications.insert().values(values))
    except sa.exc.IntegrityError:
        raise RefusedError("another run published first: run again") from None
