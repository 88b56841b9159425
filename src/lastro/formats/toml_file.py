"""Typed reading of TOML files, with errors that name the line."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any, TypeVar

from lastro.core.errors import InputError
from lastro.formats.nesting import check_toml_nesting
from lastro.formats.text import decode_text

T = TypeVar("T")

_HEADER = re.compile(r"\s*+\[\[?([\w.\-\"' \t]++)\]\]?\s*+(#.*)?$")
# Python reads no number of thousands of digits, and a database takes no null character.
_HUGE_NUMBER = re.compile(r"[0-9A-Fa-f_]{100}|[0-9][eE][+-]?[0-9_]{9}")
_NULL = re.compile(r"\\u0{4}|\\U0{8}")
_LARGEST_NUMBER = 2**63 - 1


@dataclass(frozen=True)
class Section:
    """One table of a TOML file. `start` is the index, in `lines`, of the line that opens it."""

    values: dict[str, Any]
    file: str
    lines: list[str]
    path: tuple[str, ...] = ()
    start: int = 0
    end: int | None = None

    def error(self, key: str | None, cause: str) -> InputError:
        return InputError(self.file, self.line_of(key), cause)

    def line_of(self, key: str | None) -> int:
        """The line that sets `key`, or else the one that opens this table."""
        if key is not None:
            assignment = re.compile(rf"(^|[\s{{,])[\"']?{re.escape(key)}[\"']?\s*=")
            for index in range(self.start, self.end or len(self.lines)):
                header = _header_path(self.lines[index])
                if header == (*self.path, key) or assignment.search(self.lines[index]):
                    return index + 1
                if header is not None and header == self.path and index > self.start:
                    break
        return self.start + 1

    def allow_only(self, keys: Iterable[str]) -> None:
        """Refuse other keys: a misspelt one would silently leave its default in force."""
        known = sorted(keys)
        for key in self.values:
            if key not in known:
                close = difflib.get_close_matches(key, known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
                raise self.error(key, f"{key!r} is not a known setting: {advice}")

    def need(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            raise self.error(None, f"{key} is missing")
        return value

    def get(self, key: str, kind: type[T]) -> T | None:
        """The value, which must be of that kind: str, bool, int, date, list or dict."""
        value = self.values.get(key)
        if isinstance(value, str):
            value = value.strip() or None
        if kind is date and isinstance(value, str):
            value = self.parsed(key, _parse_iso_date)
        if value is None:
            return None
        if not isinstance(value, kind) or type(value) is not kind:
            raise self.error(key, f"{key} must be {_KINDS[kind]}")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of texts, less any repeats."""
        items = self.get(key, list) or []
        if not all(isinstance(item, str) and item.strip() for item in items):
            raise self.error(key, f"each item of {key} must be text in quotes")
        return tuple(dict.fromkeys(item.strip() for item in items))

    def flag(self, key: str, *, default: bool) -> bool:
        value = self.get(key, bool)
        return default if value is None else value

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        """One of `choices`, the first by default."""
        value = self.get(key, str) or choices[0]
        if value not in choices:
            raise self.error(key, f"{key} is {value!r}: use one of {', '.join(choices)}")
        return value

    def parsed(self, key: str, parse: Callable[[str], T]) -> T | None:
        """The value's text through `parse`, whose ValueError gives the cause."""
        value = self.values.get(key)
        if value is None:
            return None
        try:
            return parse(str(value).strip())
        except ValueError as error:
            raise self.error(key, f"{key}: {error}") from error

    def section(self, key: str) -> "Section":
        """A table under this one; an empty one if it is absent."""
        path = (*self.path, key)
        return Section(
            self.get(key, dict) or {}, self.file, self.lines, path, self._openings(key, 1)[0]
        )

    def sections(self, key: str) -> list["Section"]:
        """An array of tables, written with headers or inline."""
        items = self.get(key, list) or []
        if not all(isinstance(item, dict) for item in items):
            raise self.error(key, f"each item of {key} must be a table, such as [[{key}]]")
        starts = self._openings(key, len(items)) if items else []
        return [
            Section(item, self.file, self.lines, (*self.path, key), starts[min(n, len(starts) - 1)])
            for n, item in enumerate(items)
        ]

    def _openings(self, key: str, count: int) -> list[int]:
        """Where the first `count` tables under `key` open, as far as that can be told."""
        first, lines = self.line_of(key) - 1, self.lines
        rest = range(first, len(lines))
        if _header_path(lines[first]):
            found = (n for n in rest if _header_path(lines[n]) == (*self.path, key))
        else:
            found = (n for n in rest for _ in range(lines[n].count("{")))
        return list(islice(found, count)) or [first]


_KINDS: dict[type, str] = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    date: "a date such as 2026-01-31",
    list: "a list in square brackets",
    dict: "a table",
}


def parse_toml(data: bytes, name: str) -> Section:
    text = decode_text(data, name).replace("\r\n", "\n").replace("\r", "\n")
    check_toml_nesting(text, name)
    try:
        values = tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r" \(at line (\d+), column \d+\)", str(error))
        cause = str(error).replace(place.group(0), "") if place else str(error)
        line = int(place.group(1)) if place else text.count("\n") + 1
        raise InputError(name, line, f"this is not valid TOML: {cause}") from error
    except (ValueError, ArithmeticError):
        raise _refusal(_HUGE_NUMBER, text, name, "a number is too large") from None
    for key, value in _leaves("a name", values):
        if isinstance(value, str) and "\x00" in value:
            raise _refusal(_NULL, text, name, f"{key} holds a null character")
        if isinstance(value, int) and abs(value) > _LARGEST_NUMBER:
            raise Section(values, name, text.split("\n")).error(key, "a number is too large")
    return Section(values, name, text.split("\n"))


def _leaves(key: str, value: object) -> Iterator[tuple[str, object]]:
    """Every name and value, with the key that it stands under."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield "a name", name
            yield from _leaves(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(key, item)
    else:
        yield key, value


def _refusal(fault: re.Pattern[str], text: str, name: str, cause: str) -> InputError:
    found = fault.search(text)
    return InputError(name, found and text.count("\n", 0, found.start()) + 1, cause)


def _header_path(line: str) -> tuple[str, ...] | None:
    match = _HEADER.fullmatch(line)
    return tuple(part.strip(" \t\"'") for part in match.group(1).split(".")) if match else None


def _parse_iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 2026-01-31") from None
