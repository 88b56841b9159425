"""The one reader of CSV and XLSX tables: finds the header, and gives each row as text."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.text import fold_name, text_lines
from lastro.formats.workbooks import is_workbook, read_sheets

TABLE_FORMATS = ("csv", "xlsx")
SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 30

Cells = tuple[int, Sequence[str]]
# For each field, the columns that hold it: by header, or by position from 1.
ColumnMap = Mapping[str, Sequence[str | int]]

_DIGIT = re.compile(r"[0-9]")
_FIGURE = re.compile(r"\W*(R\$)?\W*[0-9]")
_CUT_AMOUNT = re.compile(r"-?[0-9.]+,[0-9]{2}")


class UnknownHeaderError(InputError):
    """No row names the columns that a table needs. A mapping of its columns may settle it."""


@dataclass(frozen=True)
class Layout:
    """A kind of table: the columns that identify it, and other names that columns go by.

    `aliases` are Portuguese, and so a sign that the day comes first; `synonyms` are not.
    Several columns may hold a `joined` field. Of several for a `ranked` one, the name listed first
    is read. A header with a name in `unless` is another kind's. `figures` are dates and amounts.
    """

    name: str
    required: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)
    synonyms: Mapping[str, str] = field(default_factory=dict)
    joined: tuple[str, ...] = ()
    ranked: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    declared: ColumnMap = field(default_factory=dict)

    @property
    def is_positional(self) -> bool:
        """Whether its columns can be found with no header."""
        places = [place for places in self.declared.values() for place in places]
        is_complete = all(self.declared.get(name) for name in self.required)
        return bool(places) and is_complete and all(isinstance(p, int) for p in places)

    def columns(self, header: Sequence[str]) -> list[str]:
        names = [fold_name(cell) for cell in header]
        columns = [self.aliases.get(name) or self.synonyms.get(name, name) for name in names]
        for wanted in self.ranked:
            ranks = [wanted, *self.aliases, *self.synonyms]
            rivals = [n for n, column in enumerate(columns) if column == wanted]
            for n in sorted(rivals, key=lambda n: ranks.index(names[n]))[1:]:
                columns[n] = names[n]
        for n, column in enumerate(columns):
            if column in self.declared:
                columns[n] = f"column_{n + 1}" if names[n] in self.declared else names[n]
        for wanted, places in self.declared.items():
            for n in (n for place in places for n in _positions(place, header)):
                columns[n] = wanted
        return columns

    def missing(self, header: Sequence[str]) -> list[str]:
        columns = self.columns(header)
        lost = [
            f"{place!r} (for {name})" if isinstance(place, str) else f"column {place} (for {name})"
            for name, places in self.declared.items()
            for place in places
            if not _positions(place, header)
        ]
        return lost + [c for c in self.required if c not in columns and not self.declared.get(c)]

    def fits(self, header: Sequence[str]) -> bool:
        return not self.missing(header) and set(self.unless).isdisjoint(map(fold_name, header))


def _positions(place: str | int, header: Sequence[str]) -> list[int]:
    if isinstance(place, int):
        return [place - 1] if place <= len(header) else []
    exact = [n for n, cell in enumerate(header) if cell == place]
    return exact or [n for n, cell in enumerate(header) if fold_name(cell) == fold_name(place)]


@dataclass(frozen=True)
class Row:
    """`problem` says why the cells cannot be trusted to lie under the right columns."""

    line: int
    values: dict[str, str]
    problem: str | None = None


@dataclass(frozen=True)
class Table:
    """`header` is as written, and blank if there is none. `titles` are the rows above it."""

    name: str
    format: str
    layout: Layout
    columns: list[str]
    header_line: int
    separator: str | None
    uses_aliases: bool
    _cells: Callable[[], Iterator[Cells]]
    header: Sequence[str] = ()
    titles: Sequence[Cells] = ()

    def rows(self) -> Iterator[Row]:
        """The rows under the header, less blank ones and repeats of the header."""
        width = shortest = len(self.columns)
        joined = [name for name in self.layout.joined if self.columns.count(name) > 1]
        for line, cells in self._cells():
            if line <= self.header_line or not any(cells) or self._is_header(line, cells):
                continue
            values = dict(zip(self.columns, cells, strict=False))
            for name in joined:
                parts = (c for n, c in zip(self.columns, cells, strict=False) if c and n == name)
                values[name] = " - ".join(dict.fromkeys(parts))
            if values.pop("", None) is not None or len(cells) > width:
                values |= {
                    f"column_{n + 1}": cell
                    for n, cell in enumerate(cells)
                    if cell and (n >= width or not self.columns[n])
                }
            problem = self._overflow(cells) if len(cells) > width else None
            shortest, is_shortest = min(shortest, len(cells)), len(cells) < shortest
            if is_shortest and isinstance(cells, _Unended) and sum(map(is_figure, cells)) > 1:
                problem = "the file ends in the middle of this row, as if it were cut short"
            yield Row(line, values, problem)

    def _overflow(self, cells: Sequence[str]) -> str | None:
        width = len(self.columns)
        # An unquoted 1,50 pushes every cell along, and the last of them may well be blank.
        is_cut = self.separator == "," and len(cells) > len(self.header)
        is_cut = is_cut and any(
            column in self.layout.figures and _CUT_AMOUNT.fullmatch(",".join(pair))
            for column, pair in zip(self.columns, pairwise(cells), strict=False)
        )
        if not is_cut and not any(cells[width:]):
            return None
        advice = f": put a value that holds {self.separator!r} in quotes" if self.separator else ""
        return f"the row has {len(cells)} cells and the header has {width}{advice}"

    def _is_header(self, line: int, cells: Sequence[str]) -> bool:
        if cells == self.header:
            return True
        # A cheap test first: folding every cell of every row would triple the reading time.
        if _DIGIT.search("".join(cells)) or self.layout.is_positional or self.layout.missing(cells):
            return False
        for new, old in zip(self.layout.columns(cells), self.columns, strict=False):
            if new and new != old:
                cause = "a second table, with other columns, starts here: save each as a file"
                raise InputError(self.name, line, cause)
        return True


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
    heads = _heads(path, name)
    found = [(grid, t) for grid, head in heads if (t := _find_header(name, grid, head, layouts))]
    if not found:
        raise no_header(name, [row for _, head in heads for row in head], layouts)
    if len(found) > 1 and found[0][0].format != "csv":
        sheets = ", ".join(repr(grid.label) for grid, _ in found)
        raise InputError(name, None, f"the sheets {sheets} all hold data: save each as a file")
    table = found[0][1]
    if table.layout.is_positional:
        # Positions fit almost any separator, so the header cannot choose among them.
        likeliest = _likeliest([(grid, head) for grid, head in heads if grid in dict(found)])[0]
        table = dict(found)[likeliest]
    return table


def first_rows(path: Path, name: str) -> list[Cells]:
    """The top of a table whose columns are not known."""
    return _likeliest(_heads(path, name))[1]


def is_figure(cell: str) -> bool:
    """Whether it starts as a date or an amount does, and a heading does not."""
    return bool(_FIGURE.match(cell))


def _heads(path: Path, name: str) -> list[tuple[_Grid, list[Cells]]]:
    try:
        return [(grid, _head(grid)) for grid in _grids(path, name)]
    except OSError as error:
        raise InputError(name, None, f"cannot be read: {error.strerror}") from error


def _likeliest(heads: list[tuple[_Grid, list[Cells]]]) -> tuple[_Grid, list[Cells]]:
    """The cut with the most whole cells. A comma loses a tie, since amounts hold commas."""

    def whole_cells(head: list[Cells]) -> int:
        return sum(bool(c) and set(c).isdisjoint(";\t|") for _, cells in head for c in cells)

    return max(heads, key=lambda each: (whole_cells(each[1]), each[0].separator != ","))


def _grids(path: Path, name: str) -> list[_Grid]:
    if is_workbook(path):
        return [
            _Grid("xlsx", label, None, partial(_numbered, rows))
            for label, rows in read_sheets(path, name).items()
        ]
    return [
        _Grid("csv", separator, separator, partial(_csv_cells, path, name, separator))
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
    for n, (line, cells) in enumerate(head):
        for layout in layouts:
            if not layout.is_positional and layout.fits(cells):
                return _table(name, grid, layout, (line, cells), head[:n])
            if layout.is_positional and _starts_data(layout, cells):
                width = max(len(row) for _, row in head[n:])
                if n and not layout.missing(head[n - 1][1]):
                    return _table(name, grid, layout, head[n - 1], head[: n - 1])
                if not layout.missing([""] * width):
                    return _table(name, grid, layout, (line - 1, [""] * width), head[:n])
    return None


def _starts_data(layout: Layout, cells: Sequence[str]) -> bool:
    """Even a damaged first record must not be taken for a title."""
    values = dict(zip(layout.columns(cells), cells, strict=True))
    figures = layout.figures[:1] if layout.missing(cells) else layout.figures
    return any(is_figure(values.get(name, "")) for name in figures)


def _table(name: str, grid: _Grid, layout: Layout, header: Cells, titles: list[Cells]) -> Table:
    line, cells = header
    columns = named_columns(name, layout, header)
    while not columns[-1] and any(cells):
        columns.pop()
    aliased = any(fold_name(cell) in layout.aliases for cell in cells)
    return Table(
        name, grid.format, layout, columns, line, grid.separator, aliased, grid.cells, cells, titles
    )


def named_columns(name: str, layout: Layout, header: Cells) -> list[str]:
    """Refuses a header in which two columns claim one field."""
    line, cells = header
    columns = layout.columns(cells)
    for column in columns:
        if column and columns.count(column) > 1 and column not in layout.joined:
            both = " and ".join(repr(c) for c, n in zip(cells, columns, strict=True) if n == column)
            cause = f"the header has {column} twice, as {both}: remove or rename one"
            raise UnknownHeaderError(name, line, cause)
    return columns


def no_header(name: str, rows: list[Cells], layouts: Sequence[Layout]) -> InputError:
    """The error for rows of which none is a header, worded for the one that comes closest."""
    if not rows:
        return InputError(name, None, "the file holds no rows")

    def closeness(cells: Sequence[str], layout: Layout) -> tuple[int, int, int]:
        known = {*layout.required, *layout.declared, *layout.aliases.values()}
        found = len(known.intersection(layout.columns(cells)))
        lacking = len(layout.missing(cells))
        return len(layout.missing([])) - lacking, -lacking, found

    line, cells, layout = max(
        ((line, cells, layout) for line, cells in rows for layout in layouts),
        key=lambda guess: closeness(*guess[1:]),
    )
    missing = ", ".join(layout.missing(cells))
    if not missing and layout.is_positional:
        cause = "no row has a date or an amount in the columns that the source declares"
    elif not missing:
        cause = f"the header may be of {layout.name} or of something else: declare its kind"
    elif closeness(cells, layout)[0] or layout.declared:
        cause = f"the header lacks {missing}, which a table of {layout.name} needs"
    else:
        kinds = {each.name: ", ".join(each.required) for each in reversed(layouts)}
        expected = "; ".join(f"{kind}: {needs}" for kind, needs in reversed(kinds.items()))
        line, cause = rows[0][0], f"found no header with known columns ({expected})"
    return UnknownHeaderError(name, line, cause)


_STRAY_MARKS = " \t\r\n\u00a0\ufeff\u200b\x1a\x00"
_EXCEL_TEXT = re.compile(r'="([^"]*)"')


class _Unended(list[str]):
    """The cells of a last line that has no line end, as a file that was cut short has."""


def _csv_cells(path: Path, name: str, separator: str) -> Iterator[Cells]:
    last = ""
    lines = (last := text for text in text_lines(path))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, (list if last[-1:] in "\r\n" else _Unended)(map(_clean, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quote is not closed, or text follows it ({error}): correct the quotes"
        if "field limit" in str(error):
            cause = "a cell is longer than any record needs: look for a quote that is not closed"
        raise InputError(name, line, cause) from error
    except UnicodeError as error:
        cause = "this is not UTF-8, UTF-16 or Windows-1252 text"
        raise InputError(name, reader.line_num + 1, cause) from error


def _clean(cell: str) -> str:
    cell = cell.strip(_STRAY_MARKS).replace("\u00a0", " ")
    # Exports write ="0012" so that a spreadsheet keeps the zeros.
    kept = _EXCEL_TEXT.fullmatch(cell) if cell.startswith('="') else None
    return kept.group(1) if kept else cell
