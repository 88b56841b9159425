"""The columns that a kind of table needs, and why a header does not fit them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lastro.core.errors import InputError
from lastro.formats.text import fold_name

Cells = tuple[int, Sequence[str]]
# For each field, the columns that hold it: by header, or by position from 1.
ColumnMap = Mapping[str, Sequence[str | int]]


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


def named_columns(name: str, layout: Layout, header: Cells) -> list[str]:
    """Refuses a header in which two columns claim one field."""
    line, cells = header
    columns = layout.columns(cells)
    for column, count in Counter(columns).items():
        if column and count > 1 and column not in layout.joined:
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
