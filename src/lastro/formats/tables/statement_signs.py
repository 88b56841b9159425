"""The signed amount of a statement's line, from whichever columns its bank uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from lastro.formats.spellings import Spelling
from lastro.formats.tables.kinds import MAPPABLE, MOVEMENT_COLUMNS, names_of
from lastro.formats.tables.layout import UnknownHeaderError
from lastro.formats.tables.summary_rows import number_in
from lastro.formats.tables.table import Row, Table
from lastro.formats.text import fold_name

_SIDES = names_of(
    credit="c cr cred credito credit entrada receita",
    debit="d db dr deb debito debit saida despesa",
)
# These hold the side in one bank's export, and the kind of movement in another's.
_MAY_HOLD_SIDES = (
    *("tipo", "type", "natureza", "operacao", "tipo_lancamento", "tipo_de_lancamento"),
    *("tipo_transacao", "tipo_de_transacao", "tipo_operacao", "tipo_de_operacao", "tipo_movimento"),
)


def side_of(cell: str) -> str | None:
    """`credit` or `debit`, if the cell says nothing but that."""
    return {"+": "credit", "-": "debit"}.get(cell) or _SIDES.get(fold_name(cell[:12]))


@dataclass(frozen=True)
class Signs:
    """`columns` hold the amount, and `direction` its side. Some banks sign debits too."""

    spelling: Spelling
    columns: tuple[str, ...]
    direction: str | None = None
    debits_have_minus: bool = False

    @classmethod
    def of(cls, table: Table, rows: Sequence[Row], spelling: Spelling) -> Self:
        declared = tuple(name for name in MOVEMENT_COLUMNS if table.layout.declared.get(name))
        both = ("credit", "debit") if {"credit", "debit"} <= set(table.columns) else ()
        signs = cls(spelling, declared or both or ("amount",))
        if signs.columns == ("amount",):
            signs = replace(signs, direction=_direction_column(table, rows, spelling))
        debits = [
            amount
            for row in rows
            for side, text in signs._sides(row.values).items()
            if side == "debit" and (amount := number_in(text))
        ]
        return replace(signs, debits_have_minus=2 * sum(d < 0 for d in debits) > len(debits))

    def amount(self, values: Mapping[str, str]) -> str | None:
        """None if the row has none. Raises ValueError, with the cause, if its sign is in doubt."""
        sides = self._sides(values)
        sides = {s: t for s, t in sides.items() if number_in(t) != 0} or dict([*sides.items()][:1])
        if len(sides) > 1:
            raise ValueError("the row has both a credit and a debit")
        if not sides:
            return None
        [(side, text)] = sides.items()
        amount = number_in(text)
        if not amount or side == "amount":
            return text
        if side == "reversed_amount":
            return f"{-amount:f}"
        if side not in ("credit", "debit"):
            said = values.get(self.direction or "", "")
            raise ValueError(f"{said!r} does not say if {text} is a credit or a debit")
        if (amount < 0) != (side == "debit" and self.debits_have_minus):
            raise ValueError(f"the sign of the {side} {text} is at odds with the other {side}s")
        if side == "debit" and self._is_marked_as_credit(values):
            raise ValueError(f"the debit {text} is also marked as a credit")
        return f"{-abs(amount):f}" if side == "debit" else text

    def _is_marked_as_credit(self, values: Mapping[str, str]) -> bool:
        cell = values.get("amount" if self.direction else "debit", "").upper()
        return "+" in cell or cell.endswith("C")

    def _sides(self, values: Mapping[str, str]) -> dict[str, str]:
        cells = {name: values.get(name, "") for name in self.columns}
        found = {n: self.spelling.amount(c) for n, c in cells.items() if c.strip("-\u2013\u2014")}
        if self.direction and found:
            return {side_of(values.get(self.direction, "")) or "unknown": found["amount"]}
        return found


def _direction_column(table: Table, rows: Sequence[Row], spelling: Spelling) -> str | None:
    if "direction" in table.columns:
        return "direction"
    if "direction" in table.layout.declared:
        return None
    is_signed = any(spelling.amount(row.values.get("amount", "")).startswith("-") for row in rows)
    others = {
        name: None for row in rows for name in row.values if name not in MAPPABLE["statement"]
    }
    for name in sorted(others, key=lambda name: name not in _MAY_HOLD_SIDES):
        cells = {row.values.get(name, "") for row in rows} - {""}
        sides = {side_of(cell) for cell in cells}
        if name in _MAY_HOLD_SIDES and sides == {"credit"} and not is_signed:
            return name
        if "debit" not in sides or ("-" in cells and "+" not in cells):
            continue
        if name in _MAY_HOLD_SIDES and not (is_signed and None in sides):
            return name
        if not is_signed and None not in sides:
            cause = f"no amount has a sign, and the column {name} may tell credits from debits"
            advice = "in the source's columns, set direction to it, or to [] if it does not"
            raise UnknownHeaderError(table.name, table.header_line or None, f"{cause}: {advice}")
    return None
