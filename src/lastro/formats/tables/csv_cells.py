"""The cells of a CSV, less what editors and spreadsheets leave around them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats import limits
from lastro.formats.tables.layout import Cells
from lastro.formats.text import text_lines

SEPARATORS = ",;\t|"

_STRAY_MARKS = " \t\r\n\u00a0\ufeff\u200b\x1a\x00"
_EXCEL_TEXT = re.compile(r'="([^"]*)"')


class Unended(list[str]):
    """The cells of a last line that has no line end, as a file that was cut short has."""


def csv_cells(path: Path, name: str, separator: str) -> Iterator[Cells]:
    last, line, row_length = "", 1, 0

    def lines() -> Iterator[str]:
        nonlocal last, row_length
        for last in text_lines(path, name):
            row_length += len(last)  # Quotes let one row run over many lines.
            if row_length > limits.LINE_BYTES.most:
                raise limits.LINE_BYTES.refusal(name, line)
            yield last

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            limits.COLUMNS.check(len(cells), name, line)
            yield line, (list if last[-1:] in "\r\n" else Unended)(map(_clean, cells))
            line, row_length = reader.line_num + 1, 0
    except csv.Error as error:
        cause = f"a quote is not closed, or text follows it ({error}): correct the quotes"
        if "field limit" in str(error):
            cause = (
                f"a cell is over the limit of {csv.field_size_limit():,} characters: "
                "look for a quote that is not closed"
            )
        raise InputError(name, line, cause) from error
    except UnicodeError as error:
        cause = "this is not UTF-8, UTF-16 or Windows-1252 text"
        raise InputError(name, reader.line_num + 1, cause) from error


def _clean(cell: str) -> str:
    cell = cell.strip(_STRAY_MARKS).replace("\u00a0", " ")
    # Exports write ="0012" so that a spreadsheet keeps the zeros.
    kept = _EXCEL_TEXT.fullmatch(cell) if cell.startswith('="') else None
    return kept.group(1) if kept else cell
