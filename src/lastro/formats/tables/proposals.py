"""Proposing the settings of a source from a table's headers and values. A person checks them."""

import difflib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.records import EVENTS, FIELDS, LINKS, ORDERS, STATEMENT
from lastro.formats.spellings import Spelling, is_amount, is_date
from lastro.formats.tables.kinds import AMOUNTS, DATES, MAPPABLE, MOVEMENT_COLUMNS, usual_layout
from lastro.formats.tables.opening import first_rows
from lastro.formats.tables.statement_signs import side_of
from lastro.formats.tables.summary_rows import number_in
from lastro.formats.text import fold_name
from lastro.formats.typed_cells import TypedCell

_NEEDS = {
    EVENTS: ("provider", "payment_id", "type", "event_date", "amount"),
    STATEMENT: ("date", "amount"),
    ORDERS: ("order_id", "order_date", "amount"),
    LINKS: ("order_id", "payment_id", "amount"),
}
_SHORT_FORMS = {"dt": "data", "vl": "valor", "vlr": "valor", "ped": "pedido", "hist": "historico"}
_EVENT_TYPES = {"settlement", "capture", "refund", "chargeback", "fee", "adjustment"}
_CENTS = re.compile(r"[.,][0-9]{1,2}(?![0-9])")
_LEAST_LIKENESS = 0.8
_LONGEST_HEADER = 100


@dataclass(frozen=True)
class _Column:
    """`place` is how a mapping names it, and `holds` what most of its cells are."""

    place: str | int
    cells: Sequence[str]
    holds: str

    @property
    def name(self) -> str:
        words = (
            fold_name(self.place[:_LONGEST_HEADER]).split("_")
            if isinstance(self.place, str)
            else []
        )
        return "_".join(_SHORT_FORMS.get(word, word) for word in words)


def with_proposal(error: InputError, path: Path, source: str | None) -> InputError:
    """The error of a header that is not known, with the settings that may settle it."""
    columns = _columns(path)
    if not any(column.holds == "amount" for column in columns):
        return error
    mappings = {kind: _mapping(kind, columns) for kind in (STATEMENT, ORDERS, LINKS, EVENTS)}
    kind = max(mappings, key=lambda kind: _fitness(kind, mappings[kind]))
    text = _as_toml(path, source, kind, mappings[kind], columns)
    advice = f"To say which column is which, check this and add it to lastro.toml:\n\n{text}"
    is_report = kind == EVENTS and source is None and _is_of_payouts(mappings[kind])
    cause = "this looks like a provider's own report" if is_report else error.cause
    return InputError(error.file, error.line, f"{cause}. {advice}")


def proposal_for(path: Path, kind: str, source: str | None) -> dict[str, str]:
    """For a table that was read: a `proposal`, if its unknown columns look like known fields."""
    columns = _columns(path) if kind in _NEEDS else []
    if not columns or not any(isinstance(column.place, str) for column in columns):
        return {}
    mapping = _mapping(kind, columns)
    known = usual_layout(kind).columns([str(column.place) for column in columns])
    if not set(mapping) - {*known, "direction", *MOVEMENT_COLUMNS}:
        return {}
    return {"proposal": _as_toml(path, source, kind, mapping, columns)}


def _columns(path: Path) -> list[_Column]:
    rows = [cells for _, cells in first_rows(path, str(path))]
    filled = [sum(map(bool, cells)) for cells in rows]
    has_figures = [any(is_amount(c) or is_date(c) for c in cells) for cells in rows]
    widths = [len(cells) for cells, has in zip(rows, has_figures, strict=True) if has]
    if not widths or not 1 < max(widths) < 200 or rows[0][0].startswith(("{", "[")):
        return []
    # The header is the fullest row of words above a row with figures.
    above = [n for n in range(len(rows) - 1) if has_figures[n + 1] and not has_figures[n]]
    at = max((n for n in above if 2 * filled[n] > max(filled)), key=filled.__getitem__, default=-1)
    header = rows[at] if at >= 0 else []
    data = [cells for n, cells in enumerate(rows) if n > at and has_figures[n]]
    columns = []
    for n, cells in enumerate(zip_longest(*data, fillvalue="")):
        title = header[n] if n < len(header) else ""
        place = title if title and header.count(title) == 1 else n + 1
        columns.append(_Column(place, cells, _holds([cell for cell in cells if cell])))
    return columns


def _holds(cells: Sequence[str]) -> str:
    def most(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    if most(lambda cell: is_date(cell) and not cell.isdigit()):
        return "date"
    if most(is_amount):
        has_cents = any(_CENTS.search(cell) for cell in cells)
        is_typed = most(lambda cell: isinstance(cell, TypedCell))
        return "amount" if has_cents else "number" if is_typed else "code"
    if most(side_of):
        return "direction"
    if most(lambda cell: cell.lower() in _EVENT_TYPES):
        return "type"
    if most(lambda cell: " " not in cell and re.search("[0-9]", cell)):
        return "code"
    return "words" if cells else "nothing"


def _mapping(kind: str, columns: Sequence[_Column]) -> dict[str, list[_Column]]:
    """Known names first, then names like them, then what the values suggest."""
    layout = usual_layout(kind)
    names = {name: name for name in MAPPABLE[kind]} | {**layout.synonyms, **layout.aliases}
    guesses = sorted(
        (-likeness, n, field)
        for n, column in enumerate(columns)
        for name, field in names.items()
        if (likeness := _likeness(column.name, name)) >= _LEAST_LIKENESS
        and (likeness == 1 or _may_hold(kind, field, column))
    )
    mapping: dict[str, list[_Column]] = {}
    free = list(columns)
    for _, n, field in guesses:
        if columns[n] in free and (field not in mapping or field in layout.joined):
            mapping.setdefault(field, []).append(columns[n])
            free.remove(columns[n])

    def take(field: str, holds: str) -> None:
        found = [column for column in free if column.holds == holds]
        if found and field not in mapping and field in MAPPABLE[kind]:
            mapping[field] = [found[0]]
            free.remove(found[0])

    for field in DATES[kind][:1]:
        take(field, "date")
    take("type", "type")
    if "type" in mapping or _is_of_payouts(mapping):
        take("payment_id", "code")
    if not {"credit", "debit"} <= set(mapping):
        mapping = {f: found for f, found in mapping.items() if f not in ("credit", "debit")}
        take("amount", "amount")
        take("direction", "direction")
    else:
        mapping = {f: found for f, found in mapping.items() if f not in ("amount", "direction")}
    if kind == STATEMENT:
        take("description", "words")
        if "amount" in mapping and (left := [c for c in free if _runs(c, mapping["amount"][0])]):
            mapping.setdefault("balance", left[:1])
    return mapping


def _is_of_payouts(mapping: dict[str, list[_Column]]) -> bool:
    """A provider's own report names neither the provider nor the type of its rows."""
    return len({"settlement_batch", "fee", "installment"} & set(mapping)) > 1


def _likeness(header: str, name: str) -> float:
    if header == name:
        return 1
    if len(name) > 3 and f"_{name}_" in f"_{header}_":
        return _LEAST_LIKENESS + len(name) / (len(header) * 10)
    return difflib.SequenceMatcher(None, header, name).ratio()


def _may_hold(kind: str, field: str, column: _Column) -> bool:
    if field in DATES[kind]:
        return column.holds == "date"
    if field in AMOUNTS[kind]:
        return column.holds in ("amount", "number")
    if field in ("direction", "type"):
        return column.holds == field
    return column.holds not in ("date", "amount")


def _runs(balances: _Column, amounts: _Column) -> bool:
    """Whether each balance is the one before it and the amount beside it."""
    read = [
        [number_in(Spelling().amount(cell)) for cell in pair]
        for pair in zip(balances.cells, amounts.cells, strict=True)
    ]
    steps = [
        before is not None and after is not None and amount is not None
        and abs(after - before) == abs(amount)
        for (before, _), (after, amount) in pairwise(read)
    ]  # fmt: skip
    return bool(steps) and all(steps)


def _fitness(kind: str, mapping: dict[str, list[_Column]]) -> int:
    return len(mapping) + ("type" in mapping) * 9 - 3 * len(_lacking(kind, mapping))


def _lacking(kind: str, mapping: dict[str, list[_Column]]) -> list[str]:
    found = {*mapping, *(["amount"] if "credit" in mapping else [])}
    if kind == LINKS and len(found & {"order_id", "invoice_key", "payment_id"}) > 1:
        found |= {"order_id", "payment_id"}
    if kind == EVENTS and _is_of_payouts(mapping):
        found |= {"provider", "type"}
    return [field for field in _NEEDS[kind] if field not in found]


def _as_toml(
    path: Path,
    source: str | None,
    kind: str,
    mapping: dict[str, list[_Column]],
    columns: Sequence[_Column],
) -> str:
    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    name = source or re.sub(r"[^a-z]+", "-", fold_name(path.stem)).strip("-")[:40] or kind
    name = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quoted(name)
    pattern = re.sub(r"[0-9]+(?:[-_. ][0-9]+)*|[][*?]", "*", path.stem) + path.suffix
    lines = [f"[sources.{name}]", f"files = {quoted(path.name if pattern[0] == '*' else pattern)}"]
    lines.append(f'kind = "{kind}"')
    if kind == STATEMENT and "account" not in mapping:
        lines.append('# account = "BANK/BRANCH/ACCOUNT"')
    if kind == EVENTS and "currency" not in mapping:
        lines.append('currency = "BRL"')
    if kind == EVENTS and _is_of_payouts(mapping):
        if "provider" not in mapping:
            provider = name if name.startswith('"') else quoted(name)
            lines.append(f"constants.provider = {provider}  # who pays")
        if "type" not in mapping:
            lines.append('constants.type = "settlement"  # if every row is a sale that was paid')
        if "contract_id" not in mapping:
            lines.append('# constants.contract_id = "K1"')
    lines += ["", f"[sources.{name}.columns]"]
    for field, found in sorted(mapping.items(), key=lambda pair: columns.index(pair[1][0])):
        places = [column.place for column in sorted(found, key=columns.index)]
        sample = next(filter(None, found[0].cells), "")[:40]
        lines.append(f"{field} = {quoted(places if places[1:] else places[0])}  # {quoted(sample)}")
    for field in _lacking(kind, mapping):
        way = ", or give it in constants" if field in FIELDS[kind] and field != "amount" else ""
        lines.append(f"# {field} is needed: name its column{way}")
    if left := [c.place for c in columns if c.holds != "nothing" and not _is_in(c, mapping)]:
        lines.append(f"# Kept, and not read: {', '.join(map(quoted, left))}")
    return "\n".join(lines)


def _is_in(column: _Column, mapping: dict[str, list[_Column]]) -> bool:
    return any(column in found for found in mapping.values())
