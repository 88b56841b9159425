"""Cutting a file's records into text files that the engine can read side by side."""

import codecs
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Literal

from lastro.core.errors import InvariantError
from lastro.formats import limits
from lastro.formats.json_events import line_records
from lastro.formats.records import PARTS_PER_RECORD, Reading, Record
from lastro.formats.tables.clean_csv import data_blocks
from lastro.formats.text import line_blocks
from lastro.pipeline.extraction import UNUSED_BYTE

BLOCK_BYTES = 30 << 20
# Small enough to stay in the processor's cache, and for one bad byte to slow little else.
PIECE_BYTES = 1 << 20
_PIECE_RECORDS = 2000
_SAMPLE_BYTES, _SAMPLE_RECORDS = 16_000, 60

# The file's own lines, or one JSON list for each record that Python has read.
Form = Literal["json_lines", "csv_lines", "records"]


@dataclass(frozen=True)
class Block:
    """`samples` show how its records are spelt. No line is longer than `longest_bytes`."""

    path: Path
    form: Form
    first_number: int
    samples: list[str]
    longest_bytes: int = 0
    is_ascii: bool = True


@dataclass(frozen=True)
class _Piece:
    form: Form
    data: bytes
    first_number: int = 0
    samples: tuple[str, ...] = ()
    is_ascii: bool = False


def write_blocks(reading: Reading, folder: Path) -> Iterator[Block]:
    pieces = _pieces(reading)
    piece = next(pieces, None)
    for number in count():
        if piece is None:
            return
        samples = piece.samples or piece.data[:_SAMPLE_BYTES].decode(errors="replace").split("\n")
        block = Block(folder / f"{number:06}.txt", piece.form, piece.first_number, list(samples))
        with block.path.open("wb") as file:
            while piece and piece.form == block.form and file.tell() < BLOCK_BYTES:
                file.write(piece.data)
                longest = max(block.longest_bytes, len(piece.data))
                is_ascii = block.is_ascii and piece.is_ascii
                block = replace(block, longest_bytes=longest, is_ascii=is_ascii)
                piece = next(pieces, None)
        yield block


def _pieces(reading: Reading) -> Iterator[_Piece]:
    if reading.clean_csv:
        number = 2
        for data in data_blocks(reading.clean_csv, PIECE_BYTES):
            yield _Piece("csv_lines", data, number)
            number += data.count(b"\n")
    elif reading.json_lines:
        number = 1
        for data in line_blocks(reading.json_lines, PIECE_BYTES):
            data, lines = data.removeprefix(codecs.BOM_UTF8), data.count(b"\n")
            limits.FILE_LINES.check(number + lines - 1, str(reading.json_lines))
            if _is_clean(data, is_ascii := data.isascii()):
                yield _Piece("json_lines", data, number, is_ascii=is_ascii)
            else:
                yield from _record_pieces(line_records(data, number))
                yield _Piece("records", b"")  # Even blank lines end a run of numbered ones.
            number += lines
    else:
        yield from _record_pieces(reading.records())


def _is_clean(data: bytes, is_ascii: bool) -> bool:
    """Whether it is UTF-8 with none of the marks that only Python's reader deals with."""
    if UNUSED_BYTE in data or b"\x00" in data or b"\x1a" in data:
        return False
    try:
        return is_ascii or "\ufeff" not in data.decode()
    except UnicodeDecodeError:
        return False


def _record_pieces(records: Iterable[Record]) -> Iterator[_Piece]:
    rows = map(_as_row, records)
    while some := list(islice(rows, _PIECE_RECORDS)):
        samples = tuple(fields or payload for _, payload, fields, _ in some[:_SAMPLE_RECORDS])
        lines = (json.dumps([*row[:3], *row[3]]) + "\n" for row in some)
        yield _Piece("records", "".join(lines).encode(), samples=samples)


def _as_row(record: Record) -> tuple[int, str, str | None, tuple[str, ...]]:
    if not 0 <= record.part < PARTS_PER_RECORD:
        raise InvariantError(f"record {record.number} has too many parts")
    fields = None if record.fields is None else json.dumps(record.fields, ensure_ascii=False)
    place = record.number * PARTS_PER_RECORD + record.part
    return place, record.payload, fields, record.problem or ()
