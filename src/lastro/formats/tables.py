"""The one reader of CSV and XLSX tables: finds the header, and gives each row as text."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.text import detect_encoding, fold_name
from lastro.formats.workbooks import is_workbook, read_sheets

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 30

Cells = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """A kind of table: the columns that identify it, and other names that columns go by."""

    name: str
    required: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)

    def columns(self, header: Sequence[str]) -> list[str]:
        return [self.aliases.get(name, name) for name in map(fold_name, header)]

    def missing(self, header: Sequence[str]) -> list[str]:
        columns = self.columns(header)
        return [column for column in self.required if column not in columns]


@dataclass(frozen=True)
class Row:
    """`problem` says why the cells cannot be trusted to lie under the right columns."""

    line: int
    values: dict[str, str]
    problem: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    format: str
    layout: Layout
    columns: list[str]
    header_line: int
    separator: str | None
    uses_aliases: bool
    _cells: Callable[[], Iterator[Cells]]

    def rows(self) -> Iterator[Row]:
        """The rows under the header, less blank ones and repeats of the header."""
        width = len(self.columns)
        for line, cells in self._cells():
            if line <= self.header_line or not any(cells):
                continue
            if self._is_header(cells):
                continue
            values = dict(zip(self.columns, cells, strict=False))
            values.pop("", None)
            loose = {
                f"column_{n + 1}": cell
                for n, cell in enumerate(cells)
                if cell and (n >= width or not self.columns[n])
            }
            problem = None
            if any(cells[width:]):
                problem = f"the row has {len(cells)} cells and the header has {width}"
                if self.separator:
                    problem += f": put a value that holds {self.separator!r} in quotes"
            yield Row(line, values | loose, problem)

    def _is_header(self, cells: Sequence[str]) -> bool:
        position = self.columns.index(self.layout.required[0])
        cell = cells[position] if position < len(cells) else ""
        return _could_name(cell, self.layout) and not self.layout.missing(cells)


def _could_name(cell: str, layout: Layout) -> bool:
    # A cheap test first: folding every cell of every row would triple the reading time.
    return cell[-1:].isalpha() and layout.columns([cell]) == [layout.required[0]]


@dataclass(frozen=True)
class _Grid:
    """One way to cut a file into cells: a sheet, or a choice of separator."""

    format: str
    label: str
    separator: str | None
    cells: Callable[[], Iterator[Cells]]


def open_table(path: Path, *layouts: Layout, name: str | None = None) -> Table:
    """Open the file as the first of `layouts` whose columns it has. `name` is for messages."""
    name = name or str(path)
    try:
        grids = _grids(path, name)
    except OSError as error:
        raise InputError(name, None, f"cannot be read: {error.strerror}") from error
    heads = [(grid, _head(grid)) for grid in grids]
    found = [(grid, t) for grid, head in heads if (t := _find_header(name, grid, head, layouts))]
    if not found:
        raise _no_header(name, [row for _, head in heads for row in head], layouts)
    if len(found) > 1 and found[0][0].format != "csv":
        sheets = ", ".join(repr(grid.label) for grid, _ in found)
        raise InputError(name, None, f"the sheets {sheets} all hold data: save each as a file")
    return found[0][1]


def _grids(path: Path, name: str) -> list[_Grid]:
    if is_workbook(path):
        return [
            _Grid("xlsx", label, None, partial(_numbered, rows))
            for label, rows in read_sheets(path, name).items()
        ]
    encoding = detect_encoding(path)
    return [
        _Grid("csv", separator, separator, partial(_csv_cells, path, name, encoding, separator))
        for separator in SEPARATORS
    ]


def _numbered(rows: list[list[str]]) -> Iterator[Cells]:
    return enumerate(rows, start=1)


def _head(grid: _Grid) -> list[Cells]:
    head: list[Cells] = []
    try:
        head.extend(islice((row for row in grid.cells() if any(row[1])), MAX_TITLE_ROWS))
    except InputError:
        # The wrong separator makes nonsense of quotes. With the right one, rows() says it again.
        return head
    return head


def _find_header(
    name: str, grid: _Grid, head: list[Cells], layouts: Sequence[Layout]
) -> Table | None:
    for line, cells in head:
        for layout in layouts:
            if layout.missing(cells):
                continue
            columns = layout.columns(cells)
            while not columns[-1]:
                columns.pop()
            if repeated := sorted({c for c in columns if c and columns.count(c) > 1}):
                raise InputError(name, line, f"the header has {repeated[0]} twice: remove one")
            aliased = any(fold_name(cell) in layout.aliases for cell in cells)
            return Table(
                name, grid.format, layout, columns, line, grid.separator, aliased, grid.cells
            )
    return None


def _no_header(name: str, rows: list[Cells], layouts: Sequence[Layout]) -> InputError:
    if not rows:
        return InputError(name, None, "the file holds no rows")
    line, cells, layout = max(
        ((line, cells, layout) for line, cells in rows for layout in layouts),
        key=lambda guess: len(guess[2].required) - len(guess[2].missing(guess[1])),
    )
    missing = layout.missing(cells)
    if len(missing) < len(layout.required):
        cause = f"the header lacks {', '.join(missing)}, which a table of {layout.name} needs"
        return InputError(name, line, cause)
    expected = "; ".join(f"{each.name}: {', '.join(each.required)}" for each in layouts)
    return InputError(name, rows[0][0], f"found no header with known columns ({expected})")


_STRAY_MARKS = " \t\r\n\u00a0\ufeff\u200b\x1a"
_EXCEL_TEXT = re.compile(r'="([^"]*)"')


def _csv_cells(path: Path, name: str, encoding: str, separator: str) -> Iterator[Cells]:
    with path.open(encoding=encoding, newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for cells in reader:
                yield line, [_clean(cell) for cell in cells]
                line = reader.line_num + 1
        except csv.Error as error:
            cause = f"a quote is not closed, or text follows it ({error}): correct the quotes"
            raise InputError(name, line, cause) from error
        except UnicodeError as error:
            cause = "from about here on, this is not UTF-8, UTF-16 or Windows-1252 text"
            raise InputError(name, line, cause) from error


def _clean(cell: str) -> str:
    cell = cell.strip(_STRAY_MARKS)
    # Exports write ="0012" so that a spreadsheet keeps the zeros.
    kept = _EXCEL_TEXT.fullmatch(cell) if cell.startswith('="') else None
    return kept.group(1) if kept else cell
