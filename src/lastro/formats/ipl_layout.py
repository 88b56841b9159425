"""Where an IPL's fields lie. The defaults are Lastro's own; a company's set-up can move them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from lastro.formats.toml_file import Section

# First and last column, counted from 1. No last column means to the end of the line.
Span = tuple[int, int | None]

DEFAULT_COLUMNS: Mapping[str, Span] = {
    "date": (1, 6),
    "lot": (7, 12),
    "document": (13, 18),
    "entry": (19, 23),
    "debit": (24, 43),
    "credit": (44, 63),
    "amount": (64, 80),
    "history": (81, 84),
    "text": (85, None),
}
DATE_FORMATS = ("YYMMDD", "YYYYMMDD", "DDMMYY", "DDMMYYYY")

_ONE_ACCOUNT = ("account", "side")
_OPTIONAL = ("lot", "document", "text")
_OPTIONS = ("date_format", "final_line_break")
_MOST_DIGITS = {"lot": 18, "document": 18, "entry": 18, "amount": 18}
_SPAN = re.compile(r"([0-9]+) *(-)? *([0-9]+)?")


@dataclass(frozen=True)
class IplLayout:
    columns: Mapping[str, Span] = field(default_factory=lambda: DEFAULT_COLUMNS)
    date_format: str = DATE_FORMATS[0]
    # Whether the sender ends the last line too, so that one with no line break was cut.
    final_line_break: bool = True

    def cut(self, name: str) -> slice:
        """The field's slice of a line; an empty one if this layout has no such field."""
        first, last = self.columns.get(name, (1, 0))
        return slice(first - 1, last)

    def width(self, name: str) -> int:
        first, last = self.columns.get(name, (1, 0))
        return (last or 0) - first + 1

    def place(self, name: str) -> str:
        first, last = self.columns[name]
        return f"column {first}" if first == last else f"columns {first}-{last or 'end'}"

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        columns = {name: (first, last) for name, (first, last) in stored["columns"].items()}
        return cls(**stored | {"columns": columns})


def parse_layout(section: Section) -> IplLayout:
    """Read a `[companies.layout]` table. A field that it leaves out stays where it was."""
    section.allow_only([*DEFAULT_COLUMNS, *_ONE_ACCOUNT, *_OPTIONS])
    given = [name for name in section.values if name not in _OPTIONS]
    columns = dict(DEFAULT_COLUMNS)
    if one_account := [name for name in _ONE_ACCOUNT if name in given]:
        if len(one_account) < len(_ONE_ACCOUNT) or {"debit", "credit"} & set(given):
            raise section.error(one_account[0], "give account and side, or else debit and credit")
        del columns["debit"], columns["credit"]
    for name in given:
        if section.values[name] is False and name in _OPTIONAL:
            del columns[name]
        else:
            columns[name] = _span(section, name)
    date_format = section.choice("date_format", DATE_FORMATS)
    layout = IplLayout(columns, date_format, section.flag("final_line_break", default=True))
    _check(section, layout)
    return layout


def _span(section: Section, name: str) -> Span:
    value = section.values[name]
    match = _SPAN.fullmatch(value.strip()) if isinstance(value, str) else None
    if match:
        value = [int(match[1]), *([int(match[3])] if match[3] else [])]
    numbers = value if isinstance(value, list) else [value]
    if 1 <= len(numbers) <= 2 and all(type(number) is int for number in numbers):
        first, last = numbers[0], numbers[-1]
        if 1 <= first <= last:
            return first, None if name == "text" and len(numbers) == 1 else last
    raise section.error(name, f"{name} must be its first and last column, such as [7, 12]")


def _check(section: Section, layout: IplLayout) -> None:
    ordered = sorted(layout.columns, key=lambda name: layout.columns[name][0])
    for left, right in pairwise(ordered):
        last = layout.columns[left][1]
        if last is None or last >= layout.columns[right][0]:
            cause = f"{left} ({layout.place(left)}) overlaps {right} ({layout.place(right)})"
            advice = "a field that is not given keeps its default columns"
            raise section.error(left if left in section.values else right, f"{cause}: {advice}")
    if layout.width("date") != len(layout.date_format):
        cause = f"date has {layout.width('date')} columns, and date_format is {layout.date_format}"
        raise section.error("date", cause)
    for name, most in _MOST_DIGITS.items():
        if layout.width(name) > most:
            raise section.error(name, f"{name} can have at most {most} columns")
