"""Amounts and dates as people type them in tables, rewritten as `1234.56` and `2026-01-31`.

A value that could be read two ways is settled by the rest of its column or by an option, or the
file is refused. A value that cannot be read at all is left as it is, to be rejected by name.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lastro.core.errors import InputError
from lastro.formats.tables import Table
from lastro.formats.workbooks import TypedCell

_AMOUNT = re.compile(
    r"(?P<open>\()?(?P<lead>[+-])? ?(?:R\$|BRL)? ?(?P<inner>[+-])? ?"
    r"(?P<body>[0-9.,](?:[0-9.,' ]*[0-9])?)"
    r" ?(?:R\$|BRL)? ?(?P<tail>[+\-CDcd])?(?(open)\))"
)
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " "})
_EITHER_MARK = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_BODIES = {
    mark: re.compile(
        rf"(?P<units>[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+)"
        rf"(?:[{mark}](?P<decimals>[0-9]+))?"
    )
    for mark, other in (".,", ",.")
}
_TIME = r"(?:[ T][0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)?"
_YEAR_FIRST = re.compile(rf"([0-9]{{4}})[-/.]([0-9]{{1,2}})[-/.]([0-9]{{1,2}}){_TIME}")
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})[-/.]([0-9]{{1,2}})[-/.]([0-9]{{4}}|[0-9]{{2}}){_TIME}")

Place = tuple[int, str]


@dataclass(frozen=True)
class Spelling:
    """`decimal` is `.` or `,`, and `date_order` is `dmy` or `mdy`. None leaves it to the file."""

    decimal: str | None = None
    date_order: str | None = None

    def amount(self, cell: str) -> str:
        parts = None if isinstance(cell, TypedCell) else _amount_parts(cell)
        if parts is None:
            return cell
        sign, body = parts
        match = _BODIES[self.decimal or _decimal_mark(body) or "."].fullmatch(body)
        if not match and (own_mark := _decimal_mark(body)):
            match = _BODIES[own_mark].fullmatch(body)
        if not match:
            return cell
        units = re.sub(r"[^0-9]", "", match["units"]) or "0"
        return f"{sign}{units}.{(match['decimals'] or '').rstrip('0'):0<2}"

    def date(self, cell: str) -> str:
        if match := _YEAR_FIRST.fullmatch(cell):
            year, month, day = match.groups()
        elif match := _YEAR_LAST.fullmatch(cell):
            day, month, year = match.groups()
            if self.date_order == "mdy":
                day, month = month, day
        else:
            return cell
        return f"{'20' if len(year) == 2 else ''}{year}-{month:0>2}-{day:0>2}"


def settle_spelling(
    table: Table, amounts: Sequence[str], dates: Sequence[str] = (), given: Spelling | None = None
) -> Spelling:
    """Work out how the named columns are spelt, where `given` does not say."""
    given = given or Spelling()
    marks: dict[str | None, Place] = {}
    orders: dict[str | None, Place] = {}
    for row in table.rows():
        if row.problem:
            continue
        for cell in _typed_by_hand(row.values.get(column) for column in amounts):
            parts = _amount_parts(cell)
            if parts and (_decimal_mark(parts[1]) or _EITHER_MARK.fullmatch(parts[1])):
                marks.setdefault(_decimal_mark(parts[1]), (row.line, cell))
        for cell in _typed_by_hand(row.values.get(column) for column in dates):
            if match := _YEAR_LAST.fullmatch(cell):
                first, second = int(match[1]), int(match[2])
                if first != second and 1 <= min(first, second) <= 12:
                    order = "dmy" if first > 12 else "mdy" if second > 12 else None
                    orders.setdefault(order, (row.line, cell))
    decimal = given.decimal or _settle_decimal(table.name, marks)
    brazilian = table.separator == ";" or decimal == "," or table.uses_aliases
    return Spelling(decimal, given.date_order or _settle_order(table.name, orders, brazilian))


def _typed_by_hand(cells: Iterable[str | None]) -> Iterable[str]:
    return (cell for cell in cells if cell and not isinstance(cell, TypedCell))


def _amount_parts(cell: str) -> tuple[str, str] | None:
    """The sign and the digits, with their marks. None if this is no amount."""
    match = _AMOUNT.fullmatch(cell if cell.isascii() else cell.translate(_LOOKALIKES))
    if not match or not match["body"][-1].isdigit():
        return None
    signs = [match[group] for group in ("open", "lead", "inner", "tail") if match[group]]
    negative = {sign in "(-Dd" for sign in signs}
    if len(negative) > 1 or signs.count("-") > 1:
        return None
    return "-" if True in negative else "", match["body"]


def _decimal_mark(body: str) -> str | None:
    """The decimal mark, if these digits can be read with only one."""
    fits = [mark for mark, pattern in _BODIES.items() if pattern.fullmatch(body)]
    return fits[0] if len(fits) == 1 else None


def _settle_decimal(name: str, marks: dict[str | None, Place]) -> str | None:
    seen = [mark for mark in marks if mark]
    if len(seen) == 1:
        return seen[0]
    if None in marks:
        line, cell = marks[None]
        cause = f"the amount {cell!r} is ambiguous: its mark may stand before thousands or decimals"
        raise InputError(name, line, f"{cause}. Say which with --decimal comma or --decimal dot")
    return None


def _settle_order(name: str, orders: dict[str | None, Place], brazilian: bool) -> str | None:
    seen = {order for order in orders if order}
    if not orders or seen == {"dmy"} or (brazilian and seen != {"mdy"}):
        return "dmy"
    if seen == {"mdy"} and not (brazilian and None in orders):
        return "mdy"
    line, cell = orders.get(None) or orders["mdy"]
    cause = f"the date {cell!r} is ambiguous: the file does not show if day or month comes first"
    raise InputError(name, line, f"{cause}. Say which with --dates dmy or --dates mdy")
