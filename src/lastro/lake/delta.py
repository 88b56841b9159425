"""Committing Parquet files, which the engine wrote, to Delta tables."""

import json
import re
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, create_table_with_add_actions

from lastro.core.errors import RefusedError, StorageError
from lastro.lake.engine import Columns
from lastro.lake.publications import DataFile, TableVersion

_LOG = "_delta_log"
_TYPES = {"text": "string", "int": "integer", "bigint": "long", "timestamptz": "timestamp"}
_PROPERTIES = {"delta.checkpointInterval": "10", "delta.enableExpiredLogCleanup": "false"}


def create(folder: Path, columns: Columns, files: Sequence[DataFile]) -> TableVersion:
    """Make the table hold these files alone, whatever state it is in."""

    def attempt() -> None:
        create_table_with_add_actions(
            _uri(folder), _schema(columns), _adds(files), "overwrite", configuration=_PROPERTIES
        )

    folder.mkdir(parents=True, exist_ok=True)
    try:
        try:
            attempt()
        except DeltaError:
            if not (folder / _LOG).exists():
                raise
            (folder / _LOG).rename(folder / f"_damaged_log_{uuid.uuid4().hex}")
            attempt()
    except DeltaError as error:
        raise StorageError(f"the table {folder} cannot be written: {error}") from error
    return TableVersion(max(int(log.stem) for log in _commits(folder)), tuple(files))


def commit(
    folder: Path, published: TableVersion, files: Sequence[DataFile], *, replace: bool
) -> TableVersion:
    """Add the files to the published version, or put them in the place of its own."""
    try:
        table = DeltaTable(_uri(folder))
        if set(_names(table.file_uris())) != {file.name for file in published.files}:
            # A run died before it published. Building on its commit would count its money twice.
            table.restore(published.version)
        if files or replace:
            mode = "overwrite" if replace else "append"
            table.create_write_transaction([*_adds(files)], mode, table.schema())
            table.update_incremental()
    except DeltaError as error:
        raise StorageError(
            f"the table {folder} is damaged ({error}): rebuild it with `lastro run --full`"
        ) from error
    return TableVersion(table.version(), (*(() if replace else published.files), *files))


def is_ahead(folder: Path, published: TableVersion) -> bool:
    return (folder / _LOG / f"{published.version + 1:020}.json").exists()


def disagreement(folder: Path, published: TableVersion) -> str | None:
    """How what a Delta reader sees at the published version differs from the publication."""
    try:
        listed = _names(DeltaTable(_uri(folder), version=published.version).file_uris())
    except (DeltaError, OSError) as error:
        return f"its Delta log cannot be read ({str(error).splitlines()[0]})"
    if sorted(listed) != sorted(file.name for file in published.files):
        return "its Delta log lists other files than the publication does"
    return None


def _uri(folder: Path) -> str:
    if escape := re.search("%[0-9A-Fa-f]{2}", str(folder)):
        # deltalake would decode it, and look for the table somewhere else.
        raise RefusedError(f"no table can be kept in {folder}: take {escape[0]} out of that path")
    return folder.as_uri()


def _commits(folder: Path) -> list[Path]:
    return [log for log in (folder / _LOG).glob("*.json") if log.stem.isdigit()]


def _names(uris: Sequence[str]) -> list[str]:
    return [uri.rpartition("/")[2] for uri in uris]


def _schema(columns: Columns) -> Schema:
    fields = [
        {"name": name, "type": _TYPES.get(kind, kind), "nullable": True, "metadata": {}}
        for name, kind in columns.items()
    ]
    return Schema.from_json(json.dumps({"type": "struct", "fields": fields}))


def _adds(files: Sequence[DataFile]) -> list[AddAction]:
    now_ms = time.time_ns() // 1_000_000
    return [
        AddAction(file.name, file.size, {}, now_ms, True, json.dumps({"numRecords": file.rows}))
        for file in files
    ]
