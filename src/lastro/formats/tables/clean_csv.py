"""Telling a CSV of events that needs no tidying, and so may be read in bulk."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from lastro.formats.records import EVENT_AMOUNTS, EVENT_DATES, EVENTS, FIELDS, ReadOptions
from lastro.formats.tables.table import Table
from lastro.formats.text import line_blocks

_BLOCK_BYTES = 1 << 20
_INVISIBLE = re.compile("[\u00a0\u200b\ufeff]")
_SPREADSHEET_MARK = re.compile(rb"#[A-Z]|E\+[0-9]")
_AMOUNT = rb"-?[0-9]{1,15}+\.[0-9]{2}"
_DATE = rb"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TEXT = rb'(?! )[^\x00-\x1f",]{0,9999}+(?<! )|"(?! )[^\x00-\x1f"]{0,9999}+(?<! )"'


def is_clean_csv(path: Path, table: Table, options: ReadOptions) -> bool:
    """Whether each line after the first is one record, spelt just as Lastro would spell it."""
    columns = table.columns
    is_own = list(table.header) == columns and set(columns) <= set(FIELDS[EVENTS])
    if not is_own or table.separator != "," or table.header_line != 1 or options.columns:
        return False
    if "event_date" not in columns or len(set(columns)) < len(columns):
        return False
    lines = re.compile(b"(?>%b\n)*+" % b",".join(b"(?:%b)" % _cell(name) for name in columns))
    with path.open("rb") as file:
        if not file.read(len(codecs.BOM_UTF8) + 1).removeprefix(codecs.BOM_UTF8)[:1].isalpha():
            return False
    return all(
        _is_utf8(data) and lines.fullmatch(data) and not _SPREADSHEET_MARK.search(data)
        for data in data_blocks(path, _BLOCK_BYTES)
    )


def data_blocks(path: Path, size: int) -> Iterator[bytes]:
    """The lines under the header."""
    for number, data in enumerate(line_blocks(path, size)):
        if data := data if number else data.partition(b"\n")[2]:
            yield data


def _cell(column: str) -> bytes:
    if column not in (*EVENT_AMOUNTS, *EVENT_DATES):
        return _TEXT
    value = _AMOUNT if column in EVENT_AMOUNTS else _DATE
    # A row with its day is no total, note or repeated header.
    return b'%b|"%b"%b' % (value, value, b"" if column == "event_date" else b'|""|')


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or not _INVISIBLE.search(data.decode())
    except UnicodeDecodeError:
        return False
