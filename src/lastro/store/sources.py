"""What `[sources.NAME]` in `lastro.toml` says of the files that a source sends."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase

from lastro.core.bank_accounts import normalise_account
from lastro.core.money import parse_cents, parse_currency
from lastro.formats.records import FIELDS, STATEMENT
from lastro.formats.tables.kinds import AMOUNTS, DATES, MAPPABLE, MOVEMENT_COLUMNS
from lastro.formats.toml_file import Section

SOURCE_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")

_DURATION_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_DECIMAL_MARKS = {"comma": ",", "dot": "."}


@dataclass(frozen=True)
class SourceSettings:
    """`files` are patterns for file names. `decimal` is the mark itself."""

    cadence: timedelta | None = None
    expected: bool = False
    inbox: str | None = None
    files: tuple[str, ...] = ()
    kind: str | None = None
    columns: Mapping[str, list[str | int]] = field(default_factory=dict)
    constants: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    dates: str | None = None
    account: str | None = None
    currency: str | None = None

    def sends(self, path: str) -> bool:
        """A pattern with folders in it is compared with as many of the path's last parts."""
        parts = _comparable(path).split("/")
        for pattern in map(_comparable, self.files):
            if fnmatchcase("/".join(parts[-pattern.count("/") - 1 :]), pattern):
                return True
        return False


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").casefold()


def parse_source(sources: Section, name: str) -> SourceSettings:
    section = sources.section(name)
    if not SOURCE_NAME.fullmatch(name):
        raise section.error(None, f"{name!r} cannot name a source: use letters, digits, - and _")
    section.allow_only(SourceSettings.__dataclass_fields__)
    kind = _chosen(section, "kind", tuple(sorted(FIELDS)))
    if "columns" in section.values and kind not in MAPPABLE:
        raise section.error("columns", f"columns needs a kind: one of {', '.join(MAPPABLE)}")
    if "account" in section.values and kind not in (None, STATEMENT):
        raise section.error("account", f"account is for statements, and the kind is {kind}")
    return SourceSettings(
        cadence=section.parsed("cadence", parse_duration),
        expected=section.flag("expected", default=False),
        inbox=section.get("inbox", str),
        files=_patterns(section),
        kind=kind,
        columns=_columns(section.section("columns"), kind) if kind in MAPPABLE else {},
        constants=_constants(section.section("constants"), kind),
        decimal=_DECIMAL_MARKS.get(_chosen(section, "decimal", tuple(_DECIMAL_MARKS)) or ""),
        dates=_chosen(section, "dates", ("dmy", "mdy")),
        account=section.parsed("account", normalise_account),
        currency=section.parsed("currency", parse_currency),
    )


def _chosen(section: Section, key: str, choices: tuple[str, ...]) -> str | None:
    return section.choice(key, choices) if section.get(key, str) else None


def _one_or_many(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _patterns(section: Section) -> tuple[str, ...]:
    items = _one_or_many(section.values.get("files", []))
    patterns = tuple(item.strip() for item in items if isinstance(item, str) and item.strip())
    if len(patterns) < len(items):
        raise section.error("files", 'files must be a pattern such as "extrato*.csv", or a list')
    return patterns


def _columns(section: Section, kind: str) -> dict[str, list[str | int]]:
    section.allow_only(MAPPABLE[kind])
    columns: dict[str, list[str | int]] = {name: [] for name in section.values}
    owners: dict[str | int, str] = {}
    for name, value in section.values.items():
        for place in _one_or_many(value):
            is_position = type(place) is int and place > 0
            if not isinstance(place, str | int) or not (is_position or _is_header(place)):
                raise section.error(
                    name, f"{name} must be a header in quotes, or a position from 1"
                )
            if (other := owners.setdefault(place, name)) != name:
                raise section.error(name, f"the column {place!r} is both {other} and {name}")
            columns[name].append(place)
        if len(columns[name]) > 1 and name != "description":
            raise section.error(name, f"{name} takes one column: only description joins several")
    ways = [name for name in (*MOVEMENT_COLUMNS, "direction") if columns.get(name)]
    if len(ways) > 1 and ways not in (["credit", "debit"], ["amount", "direction"]):
        cause = "give amount, amount and direction, credit and debit, or reversed_amount"
        raise section.error(ways[-1], f"{' and '.join(ways)} do not go together: {cause}")
    return columns


def _is_header(place: object) -> bool:
    return isinstance(place, str) and bool(place.strip())


def _constants(section: Section, kind: str | None) -> dict[str, str]:
    kinds = [kind] if kind else list(FIELDS)
    if "account" in section.values:
        raise section.error("account", "account is a setting of the source, and not a constant")
    section.allow_only({name for each in kinds for name in FIELDS[each]})
    constants = {}
    for name, value in section.values.items():
        if type(value) not in (str, int, Decimal, date) or not str(value).strip():
            raise section.error(name, f"{name} must be text, a number or a date")
        if any(name in AMOUNTS.get(each, ()) for each in kinds):
            section.parsed(name, parse_cents)
        elif any(name in DATES.get(each, ()) for each in kinds):
            section.get(name, date)
        elif name == "currency":
            section.parsed(name, parse_currency)
        constants[name] = str(value).strip()
    return constants


def parse_duration(text: str, units: str = "mhd") -> timedelta:
    match = re.fullmatch(f"([1-9][0-9]{{0,4}}) ?([{units}])", text)
    if not match:
        raise ValueError(f'{text!r} is not a length of time such as "15m", "6h" or "1d"')
    return timedelta(**{_DURATION_UNITS[match.group(2)]: int(match.group(1))})
