"""What the readers of bank and fiscal documents share: their text, and their values as fields."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from lastro.core.errors import InputError
from lastro.core.money import format_cents, parse_cents
from lastro.formats.spellings import Spelling
from lastro.formats.text import declared_encoding, head_text, whole_file

MAX_WARNINGS = 50
_HEAD_BYTES = 16_384
_YEARS = range(1900, 2200)
_THREE_DECIMALS = re.compile(r"[+-]? ?[1-9][0-9]{0,2}([.,])[0-9]{3}")


def document_head(path: Path) -> str:
    return head_text(path, _HEAD_BYTES).lstrip("\ufeff \t\r\n")


def document_text(path: Path, name: str) -> str:
    """The text, with line feeds. Headers often name the wrong encoding, so the bytes decide."""
    data = whole_file(path, name)
    encoding = declared_encoding(data)
    if encoding in (None, "utf-8-sig"):
        text = "".join(map(_decoded, data.splitlines(keepends=True)))
    else:
        try:
            text = data.decode(str(encoding))
        except UnicodeDecodeError:
            raise InputError(name, None, f"its {encoding} text is damaged or cut short") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text).replace("\x1a", "").rstrip("\x00")


def _decoded(line: bytes) -> str:
    for encoding in ("utf-8", "cp1252"):
        with suppress(UnicodeDecodeError):
            return line.decode(encoding)
    return line.decode("latin-1")


def one_line(*texts: str) -> str:
    return " ".join(" ".join(texts).split())


def unless_zeros(text: str) -> str:
    """Banks fill an identifier that they lack with zeros."""
    return text.strip() if text.strip("0 ") else ""


def capped(warnings: Iterable[str]) -> tuple[str, ...]:
    found = list(dict.fromkeys(warnings))
    more = [f"and {len(found) - MAX_WARNINGS:,} more warnings"] if found[MAX_WARNINGS:] else []
    return (*found[:MAX_WARNINGS], *more)


def decimal_cents(text: str, known_mark: str | None = None) -> int:
    """Read either decimal mark. `1.500` needs `known_mark`, since it may mean 1500."""
    if (doubt := _THREE_DECIMALS.fullmatch(text)) and doubt[1] != known_mark:
        raise ValueError(f"{text!r} is ambiguous: its mark may stand before cents or thousands")
    return parse_cents(Spelling(doubt[1] if doubt else None).amount(text))


def calendar_day(year: int, month: int, day: int) -> date:
    with suppress(ValueError):
        if year in _YEARS:
            return date(year, month, day)
    raise ValueError(f"{year:04}-{month:02}-{day:02} is not a day of the calendar")


def written_day(text: str) -> date:
    """The day of an ISO date or time as written: moving it to another zone could change it."""
    if not (match := re.match(r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?![0-9])", text)):
        raise ValueError(f"{text!r} is not a date such as 2026-01-31")
    return calendar_day(*map(int, match.groups()))


@dataclass
class Values:
    """One record's fields as they are read. It keeps the first problem, and the text at fault."""

    line: int
    fields: dict[str, str] = field(default_factory=dict)
    problem: tuple[str, str] | None = None

    def reject(self, reason: str, detail: str) -> None:
        self.problem = self.problem or (reason, f"line {self.line}: {detail}")

    def put(self, **texts: str) -> None:
        self.fields |= {name: text for name, text in texts.items() if text}

    def require(self, name: str, text: str) -> None:
        if not text:
            self.reject("missing_field", f"{name} is missing")

    def cents(
        self, name: str, text: str, parse: Callable[[str], int], *, required: bool = False
    ) -> int | None:
        if required:
            self.require(name, text)
        try:
            cents = parse(text) if text else None
        except ValueError as error:
            self.reject("invalid_amount", f"{name} {error}")
            cents = None
        self.put(**{name: text if cents is None else format_cents(cents)})
        return cents

    def day(
        self, name: str, text: str, parse: Callable[[str], date], *, required: bool = False
    ) -> date | None:
        if required:
            self.require(name, text)
        try:
            day = parse(text) if text else None
        except ValueError as error:
            self.reject("invalid_date", f"{name} {error}")
            day = None
        self.put(**{name: text if day is None else day.isoformat()})
        return day
