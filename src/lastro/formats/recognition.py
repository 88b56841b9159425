"""Telling a source file's format from its content. Its name plays no part."""

import re
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats import limits
from lastro.formats.bank import read_bank_file
from lastro.formats.contract_tables import has_contract_header
from lastro.formats.fiscal import read_fiscal_file
from lastro.formats.json_events import read_json_events
from lastro.formats.providers import read_provider_file
from lastro.formats.records import ARE_CONTRACTS, Reading, ReadOptions
from lastro.formats.tables.json_rows import read_json_table
from lastro.formats.tables.layout import UnknownHeaderError
from lastro.formats.tables.reading import read_record_table
from lastro.formats.tables.workbooks import is_workbook
from lastro.formats.text import declared_encoding

_HEAD_BYTES = 4096
_NOT_SOURCES = (
    (rb"\A%PDF", "this is a PDF: export the data as CSV, XLSX or JSON"),
    (rb"\A\x1f\x8b", "this is a gzip file: unpack it first"),
    (rb"\APK\x03\x04", "this is a zip, whole or damaged, and not one file of data"),
    (rb"(?m)^\[\[(partners|contracts)]]", ARE_CONTRACTS),
)


def recognise(path: Path, name: str, options: ReadOptions) -> Reading:
    """Raises InputError, with the cause, if Lastro cannot read the file. `name` is for messages."""
    limits.FILE_BYTES.check(path.stat().st_size, name)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise InputError(name, None, "the file is empty")
    if reading := read_provider_file(path, name, options):
        return reading
    if is_workbook(path):
        return _read_table(path, name, options)
    for pattern, cause in _NOT_SOURCES:
        if re.search(pattern, head):
            raise InputError(name, None, cause)
    if reading := read_bank_file(path, name, options) or read_fiscal_file(path, name):
        return reading
    if reading := read_json_table(path, name, options) or read_json_events(path, name):
        return reading
    if b"\x00" in head and not declared_encoding(head):
        raise InputError(name, None, "this is not text, a workbook or a zip")
    return _read_table(path, name, options)


def _read_table(path: Path, name: str, options: ReadOptions) -> Reading:
    try:
        return read_record_table(path, name, options)
    except UnknownHeaderError:
        if has_contract_header(path):
            raise InputError(name, None, ARE_CONTRACTS) from None
        raise
