"""IPL files: a fund's journal entries for one day, a fixed-width line each."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from lastro.core.errors import InputError
from lastro.formats import limits
from lastro.formats.ipl_layout import IplLayout
from lastro.formats.text import count_lines, declared_encoding, decode_text

ONLY_CODE = "000001"

_CUT_SHORT = (
    "The file ends in the middle of this line, and later lines may be missing: get the whole file "
    "again from its sender. Only if the sender confirms that nothing is missing, end this line "
    "with a line break"
)
FUND = re.compile(r"[A-Z0-9][A-Z0-9_-]{0,39}")

_NAME = re.compile(rf"({FUND.pattern})_([0-9]{{8}})\.IPL")
_FIELDS = ("date", "lot", "document", "entry", "debit", "credit", "amount", "history", "text")
_UNREADABLE = "\x00"
_BLANKS = " \t\u00a0\x0c\x1a"
_END_OF_FILE_MARKS = (b"\x1a", b"\x1a\x00")


@dataclass(frozen=True)
class IplName:
    fund: str
    day: date

    def __str__(self) -> str:
        return f"{self.fund}_{self.day.isoformat().replace('-', '')}.IPL"


class IplLine(NamedTuple):
    """A line whose every field could be read. An account that is absent is empty text."""

    number: int
    day: date
    lot: str
    document: str
    entry: str
    debit: str
    credit: str
    cents: int
    history: str
    text: str


@dataclass(frozen=True)
class BrokenLine:
    """A line with `problems`, by field. What could not be read is None.

    If its columns look `shifted`, even what could be read may be an accident.
    """

    number: int
    day: date | None
    lot: str | None
    document: str | None
    entry: str | None
    problems: dict[str, str]
    shifted: bool


def is_meant_as_ipl(name: str) -> bool:
    """Whether a file in an inbox is to be taken, rather than being a note or an editor's copy."""
    return name.upper().endswith(".IPL") and not name.startswith((".", "~"))


def parse_name(name: str) -> IplName:
    match = _NAME.fullmatch(name.upper()) if name.isascii() else None
    day = _read_day(match[2], "YYYYMMDD") if match else None
    if match is None or day is None:
        cause = "an IPL is named FUND_YYYYMMDD.IPL, such as 003AA_20260501.IPL: rename the file"
        raise InputError(name, None, cause)
    return IplName(match[1], day)


def read_ipl(
    data: bytes, name: str, layout: IplLayout, *, needs_document: bool = True
) -> list[IplLine | BrokenLine]:
    """Every line that is not blank. Unless `needs_document`, that field may be blank."""
    limits.WHOLE_BYTES.check(len(data), name)
    limits.ROWS.check(count_lines(data), name)
    lines = split_lines(data, name)
    longest = max(lines, key=len, default="")
    if len(longest) > limits.LINE_BYTES.most:
        raise limits.LINE_BYTES.refusal(name, lines.index(longest) + 1)
    reader = _Reader(layout, needs_document)
    read = list(reader.read(lines))
    is_marked = data.endswith(_END_OF_FILE_MARKS)
    if layout.final_line_break and not is_marked and _ends_short(lines, layout):
        read[-1] = replace(reader.examine(len(lines), lines[-1]), problems={"text": _CUT_SHORT})
    return read


def is_in_place(line: IplLine | BrokenLine) -> bool:
    """Whether a line's date and codes can be believed, whatever else is wrong with it."""
    return isinstance(line, IplLine) or not line.shifted


def is_cut_short(line: IplLine | BrokenLine) -> bool:
    return isinstance(line, BrokenLine) and line.problems.get("text") == _CUT_SHORT


def split_lines(data: bytes, name: str) -> list[str]:
    """Blank ones too, so that a line's place is its number."""
    if declared_encoding(data) not in (None, "utf-8-sig"):
        text = decode_text(data, name)
    else:
        data = data.replace(b"\n" + codecs.BOM_UTF8, b"\n").removeprefix(codecs.BOM_UTF8)
        try:
            text = data.decode()
        except UnicodeDecodeError:
            # Line by line, so that one in another encoding does not shift the others' columns.
            return [_decode_line(line) for line in re.split(rb"\r\n?|\n", data)]
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _ends_short(lines: list[str], layout: IplLayout) -> bool:
    """Whether the last line has no line break, and its width does not show that it is whole."""
    width = len(lines[-1])
    if not lines[-1].rstrip(_BLANKS):
        return False
    ends = [end for _, end in layout.columns.values()]
    fixed_width = max(filter(None, ends))
    if width >= fixed_width and None not in ends:
        return False
    others = [len(line) for line in lines[:-1] if line.rstrip(_BLANKS)]
    if not others:
        return width < fixed_width
    has_one_width = len(others) > 1 and len(set(others)) == 1
    just_lacks_text = width == fixed_width and not has_one_width
    return set(others) != {width} and not just_lacks_text


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace").replace("\ufffd", _UNREADABLE)


@lru_cache(maxsize=1024)
def _read_day(text: str, date_format: str) -> date | None:
    if len(text) != len(date_format) or not _is_digits(text):
        return None
    year, month, day = (
        text[date_format.index(letter) : date_format.rindex(letter) + 1] for letter in "YMD"
    )
    try:
        return date(int(year) if len(year) == 4 else 2000 + int(year), int(month), int(day))
    except ValueError:
        return None


def _is_digits(text: str) -> bool:
    return text.isdigit() and text.isascii()


@lru_cache(maxsize=1024)
def _code(digits: str, width: int = len(ONLY_CODE)) -> str:
    """One spelling of a code, whatever the width of its field."""
    return digits.lstrip("0").zfill(width) if digits else ONLY_CODE


class _Reader:
    def __init__(self, layout: IplLayout, needs_document: bool) -> None:
        self.layout = layout
        self.needs_document = needs_document
        self.numbers = [n for n in ("lot", "document", "entry", "amount") if n in layout.columns]

    def read(self, lines: list[str]) -> Iterator[IplLine | BrokenLine]:
        layout, has_side = self.layout, "side" in self.layout.columns
        names = {"debit": "account", "credit": "side"} if has_side else {}
        cut = itemgetter(*(layout.cut(names.get(name, name)) for name in _FIELDS))
        digit_count = sum(map(layout.width, self.numbers))
        blank_document = None if self.needs_document else " " * layout.width("document")
        for number, line in enumerate(lines, start=1):
            line = line.rstrip(_BLANKS)
            if not line:
                continue
            when, lot, document, entry, debit, credit, amount, history, text = cut(line)
            debit, credit = debit.strip(), credit.strip()
            if has_side:
                side = credit.upper()
                debit, credit = debit if side == "D" else "", debit if side == "C" else ""
            if blank_document and not document.strip():
                document = ONLY_CODE.zfill(len(blank_document))[-len(blank_document) :]
            day = _read_day(when, layout.date_format)
            digits = f"{lot}{document}{entry}{amount}"
            # One test for the whole line; only a line that fails it is examined field by field.
            if (
                day
                and len(digits) == digit_count
                and digits.isdigit()
                and digits.isascii()
                and (cents := int(amount))
                and (accounts := debit + credit)
                and " " not in accounts
                and (history := history.strip())
                and _UNREADABLE not in line
            ):
                lot, document, text = _code(lot), _code(document), text.strip()
                code = entry if len(entry) == 5 else _code(entry, 5)
                yield IplLine(number, day, lot, document, code, debit, credit, cents, history, text)
            else:
                yield self.examine(number, line)

    def examine(self, number: int, line: str) -> BrokenLine:
        layout = self.layout
        found = {name: line[layout.cut(name)] for name in (*_FIELDS, "account", "side")}
        day, numbers = _read_day(found["date"], layout.date_format), self.numbers
        if not self.needs_document and not found["document"].strip():
            found["document"], numbers = "", [name for name in numbers if name != "document"]
        problems = {}

        def blame(name: str, fault: str) -> None:
            shown = f"{found[name]!r} " if found[name].strip() else ""
            problems[name] = f"{name.capitalize()} {shown}({layout.place(name)}) {fault}"

        if day is None:
            blame("date", f"is not a date as {layout.date_format}")
        for name in numbers:
            if not found[name].strip():
                blame(name, "is missing")
            elif len(found[name]) != layout.width(name) or not _is_digits(found[name]):
                blame(name, f"is not {layout.width(name)} digits")
        if "amount" not in problems and not int(found["amount"]):
            blame("amount", "is not above zero")
        if "side" not in layout.columns:
            if not (found["debit"] + found["credit"]).strip():
                problems["account"] = "Debit and credit accounts are both blank"
        elif not found["account"].strip():
            blame("account", "is missing")
        elif found["side"].strip().upper() not in ("D", "C"):
            blame("side", "is neither D nor C")
        for name in ("debit", "credit", "account"):
            if " " in found[name].strip():
                blame(name, "is not one account code: the line's columns may have shifted")
        if not found["history"].strip():
            blame("history", "is missing")
        if _UNREADABLE in line:
            problems["text"] = f"Column {line.index(_UNREADABLE) + 1} is not readable text"
        lot, document, entry = (
            None if name in problems else _code(found[name], width)
            for name, width in (("lot", 6), ("document", 6), ("entry", 5))
        )
        accounts = (found[name].rstrip() for name in ("debit", "credit", "account"))
        shifted = None in (lot, document, entry) or any(" " in each for each in accounts)
        return BrokenLine(number, day, lot, document, entry, problems, shifted)
