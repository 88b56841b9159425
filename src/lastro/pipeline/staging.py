"""Reading a file's records into Parquet with Bronze's columns, where they wait for a run."""

import codecs
import json
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lastro.core.errors import InvariantError
from lastro.formats.clean_csv import data_blocks
from lastro.formats.json_events import line_blocks, line_records
from lastro.formats.records import (
    EVENTS,
    FIELDS,
    INVOICES,
    LINKS,
    ORDERS,
    PARTS_PER_RECORD,
    STATEMENT,
    Reading,
    Record,
)
from lastro.lake.engine import Engine, exact_path, scan
from lastro.pipeline.catalog import code_version, model
from lastro.pipeline.extraction import UNUSED_BYTE, bronze_query, clean_csv_query
from lastro.pipeline.loads import IDS_PER_LOAD, Load
from lastro.pipeline.schemas import Shape
from lastro.store.files import sync, write_file

BRONZE = {
    EVENTS: "bronze.provider_events",
    STATEMENT: "bronze.bank_statements",
    INVOICES: "bronze.invoices",
    ORDERS: "bronze.orders",
    LINKS: "bronze.links",
}

BLOCK_BYTES = 30 << 20
_BLOCK_RECORDS = 50_000
_SAMPLE_BYTES, _SAMPLE_RECORDS = 16_000, 60
_MAX_THREADS = 8
_STAMP = "code_version"


@dataclass(frozen=True)
class _Block:
    """Lines of JSON from `first_number` on or, without that, records that Python has read.

    With `columns`, the lines are those of a clean CSV.
    """

    data: bytes
    samples: list[str]
    first_number: int | None = None
    columns: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Staged:
    files: list[Path]
    records: int
    shape: Shape


def stage(
    engine: Engine,
    load: Load,
    reading: Reading,
    folder: Path,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Staged:
    """Blocks are read side by side, since the lines of one can only be numbered in one thread."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    files, records = [], 0
    writing: deque[Future[int]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for number, block in enumerate(_blocks(reading)):
            files.append(folder / f"{number:06}.parquet")
            writing.append(pool.submit(_write, engine, load, reading.kind, block, files[-1]))
            if len(writing) > threads:
                records += writing.popleft().result()
                on_progress(records)
        records += sum(block.result() for block in writing)
    shape = _shape(engine, reading, files)
    write_file(folder / _STAMP, f"{code_version()} {len(files)}".encode())
    return Staged(files, records, shape)


def staged_files(folder: Path) -> list[Path] | None:
    """What `stage` left there, unless it is incomplete or other code wrote it."""
    files = sorted(folder.glob("*.parquet"))
    stamp = folder / _STAMP
    is_whole = stamp.exists() and stamp.read_text() == f"{code_version()} {len(files)}"
    return files if is_whole else None


def _blocks(reading: Reading) -> Iterator[_Block]:
    if reading.clean_csv:
        number = 2
        for data in data_blocks(reading.clean_csv, BLOCK_BYTES):
            yield _Block(data, [], number, reading.columns)
            number += data.count(b"\n")
        return
    if reading.json_lines is None:
        yield from _record_blocks(reading.records())
        return
    number = 1
    for data in line_blocks(reading.json_lines, BLOCK_BYTES):
        data = data.removeprefix(codecs.BOM_UTF8)
        if _is_clean(data):
            samples = data[:_SAMPLE_BYTES].decode(errors="replace").split("\n")
            yield _Block(data, samples, number)
        else:
            yield from _record_blocks(line_records(data, number))
        number += data.count(b"\n")


def _is_clean(data: bytes) -> bool:
    """Whether it is UTF-8 with none of the marks that only Python's reader deals with."""
    if UNUSED_BYTE in data or b"\x00" in data or b"\x1a" in data:
        return False
    try:
        return data.isascii() or "\ufeff" not in data.decode()
    except UnicodeDecodeError:
        return False


def _record_blocks(records: Iterable[Record]) -> Iterator[_Block]:
    rows = map(_as_row, records)
    while block := list(islice(rows, _BLOCK_RECORDS)):
        samples = [fields or payload for _, payload, fields, _ in block[:_SAMPLE_RECORDS]]
        lines = (json.dumps([*row[:3], *row[3]]) + "\n" for row in block)
        yield _Block("".join(lines).encode(), samples)


def _as_row(record: Record) -> tuple[int, str, str | None, tuple[str, ...]]:
    fields = None if record.fields is None else json.dumps(record.fields, ensure_ascii=False)
    if not 0 <= record.part < PARTS_PER_RECORD:
        raise InvariantError(f"record {record.number} has too many parts")
    return (
        record.number * PARTS_PER_RECORD + record.part,
        record.payload,
        fields,
        record.problem or (),
    )


def _write(engine: Engine, load: Load, kind: str, block: _Block, path: Path) -> int:
    numbering = {} if block.first_number is None else {"first_number": block.first_number}
    text_file = path.with_suffix(".txt")
    text_file.write_bytes(block.data)
    constants = load.options.constants or {}
    if block.columns:
        query = clean_csv_query(kind, block.columns, constants)
    else:
        query = bronze_query(kind, block.samples, constants, from_lines=bool(numbering))
    with engine.for_thread() as own:
        rows = own.write(
            query,
            path,
            compress=True,
            block=exact_path(text_file),
            block_bytes=len(block.data) + 64,
            first_record_id=load.id * IDS_PER_LOAD,
            source_system=load.source,
            source_file=load.source_file,
            ingested_at=load.ingested_at.isoformat(),
            batch_id=load.batch_id,
            schema_version=load.schema_version,
            **numbering,
        )
    text_file.unlink()
    sync(path)
    return rows


def _shape(engine: Engine, reading: Reading, files: list[Path]) -> Shape:
    rescued = engine.rows(
        f"select distinct unnest(json_keys(rescued_data)) as name "
        f"from ({scan(model(BRONZE[reading.kind]).columns, files)}) where rescued_data is not null"
    )
    names = {row["name"] for row in rescued} | set(reading.columns or ())
    columns = None if reading.columns is None else sorted(reading.columns)
    return Shape(reading.kind, columns, sorted(names - set(FIELDS[reading.kind])))
