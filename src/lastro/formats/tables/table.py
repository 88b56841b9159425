"""A table whose header has been found, and its rows as text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lastro.core.errors import InputError
from lastro.formats import limits
from lastro.formats.tables.csv_cells import Unended
from lastro.formats.tables.layout import Cells, Layout

TABLE_FORMATS = ("csv", "xlsx")
CUT_SHORT = "the file ends in the middle of this row, as if it were cut short"

_DIGIT = re.compile(r"[0-9]")
_FIGURE = re.compile(r"\W*+(R\$)?\W*+[0-9]")
_CUT_AMOUNT = re.compile(r"-?[0-9.]+,[0-9]{2}")


@dataclass(frozen=True)
class Row:
    """`problem` says why the cells cannot be trusted to lie under the right columns."""

    line: int
    values: dict[str, str]
    problem: str | None = None
    is_unended: bool = False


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
            if is_shortest and isinstance(cells, Unended) and sum(map(is_figure, cells)) > 1:
                problem = CUT_SHORT
            yield Row(line, values, problem, isinstance(cells, Unended))

    def all_rows(self) -> list[Row]:
        """For a table that must be held in memory."""
        rows = []
        for row in self.rows():
            rows.append(row)
            limits.ROWS.check(len(rows), self.name, row.line)
        return rows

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


def is_figure(cell: str) -> bool:
    """Whether it starts as a date or an amount does, and a heading does not."""
    return bool(_FIGURE.match(cell))
