"""Typed reading of TOML files, with errors that name the line."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar

from lastro.core.errors import InputError
from lastro.formats.nesting import check_toml_nesting
from lastro.formats.text import decode_text

T = TypeVar("T")

_HEADER = re.compile(r"\s*\[\[?\s*([\w.\-\"' ]+?)\s*\]\]?\s*(#.*)?$")


@dataclass(frozen=True)
class Section:
    """One table of a TOML file. `start` is the index, in `lines`, of the line that opens it."""

    values: dict[str, Any]
    file: str
    lines: list[str]
    path: tuple[str, ...] = ()
    start: int = 0

    def error(self, key: str | None, cause: str) -> InputError:
        return InputError(self.file, self.line_of(key), cause)

    def line_of(self, key: str | None) -> int:
        """The line that sets `key`, or else the one that opens this table."""
        if key is not None:
            assignment = re.compile(rf"(^|[\s{{,])[\"']?{re.escape(key)}[\"']?\s*=")
            for index in range(self.start, len(self.lines)):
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
            if value and "\x00" in value:
                raise self.error(key, f"{key} holds a null character")
        if kind is date and isinstance(value, str):
            value = self.parsed(key, _parse_iso_date)
        if value is None:
            return None
        if not isinstance(value, kind) or type(value) is not kind:
            raise self.error(key, f"{key} must be {_KINDS[kind]}")
        return value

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
            self.get(key, dict) or {}, self.file, self.lines, path, self._openings(key)[0]
        )

    def sections(self, key: str) -> list["Section"]:
        """An array of tables, written with headers or inline."""
        items = self.get(key, list) or []
        if not all(isinstance(item, dict) for item in items):
            raise self.error(key, f"each item of {key} must be a table, such as [[{key}]]")
        starts = self._openings(key)
        return [
            Section(item, self.file, self.lines, (*self.path, key), starts[min(n, len(starts) - 1)])
            for n, item in enumerate(items)
        ]

    def _openings(self, key: str) -> list[int]:
        first = self.line_of(key) - 1
        rest = list(enumerate(self.lines))[first:]
        if rest and _header_path(rest[0][1]):
            return [index for index, line in rest if _header_path(line) == (*self.path, key)] or [
                first
            ]
        return [index for index, line in rest for _ in range(line.count("{"))] or [first]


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
    return Section(values, name, text.split("\n"))


def _header_path(line: str) -> tuple[str, ...] | None:
    match = _HEADER.fullmatch(line)
    return tuple(part.strip(" \"'") for part in match.group(1).split(".")) if match else None


def _parse_iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 2026-01-31") from None
