"""A bank statement as CSV or XLSX: its lines, less the balances and totals that check them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from lastro.core.bank_accounts import is_one_account, normalise_account
from lastro.core.errors import InputError
from lastro.formats import contradictions
from lastro.formats.records import STATEMENT, Period, Reading, ReadOptions, Record
from lastro.formats.spellings import is_date
from lastro.formats.tables.kinds import AMOUNTS, BALANCE_COLUMNS, CARD
from lastro.formats.tables.settling import settle_spelling
from lastro.formats.tables.statement_controls import (
    Entry,
    Role,
    balance_faults,
    balance_role,
    total_faults,
)
from lastro.formats.tables.statement_signs import Signs
from lastro.formats.tables.statement_titles import Titles, read_titles
from lastro.formats.tables.summary_rows import note_in, number_in, total_label
from lastro.formats.tables.table import CUT_SHORT, Row, Table
from lastro.formats.text import fold_name

MAX_WARNINGS = 5
_NO_ACCOUNT = "not named"
_SCHEDULED = re.compile(r"(lancamentos|saidas|entradas)_(futur|agendad)[oa]s|proximos_lancamentos")
_CENTS = re.compile(r"[.,][0-9]{2}(?![0-9.,])")
_RowRole = Role | Literal["note", "scheduled", "doubtful"]
_DATED_TOTAL = re.compile(r"(sub)?tota(l|is)_(geral|d[eo]_(dia|mes|periodo))")


def read_statement(table: Table, options: ReadOptions) -> Reading:
    rows = table.all_rows()
    spelling = settle_spelling(table, AMOUNTS[STATEMENT], ["date"], options.spelling, rows)
    titles = read_titles(table, spelling)
    account = options.account or titles.account
    if "account" not in table.columns and not account and not options.is_preview:
        cause = "the statement has no account column: name its account with --account"
        raise InputError(table.name, table.header_line or None, f"{cause}, or in its source")

    roles = list(_roles(rows))
    movements = [row for row, role in zip(rows, roles, strict=True) if role == "movement"]
    defaults = {"account": account} if account else {}
    if "currency" not in table.columns:
        defaults["currency"] = options.implied_currency
    lines = _Lines(Signs.of(table, movements, spelling), options, defaults)
    if "account" not in table.columns and not account:
        defaults["account"] = _NO_ACCOUNT
    if movements and movements[-1].is_unended and _lacks_its_end(table, movements, lines.signs):
        rows[-1] = replace(rows[-1], problem=CUT_SHORT)
    for row, role in zip(rows, roles, strict=True):
        lines.add(row, role)

    periods, warnings = lines.verdict(titles)
    warnings += _remarks(table, roles.count("scheduled"))
    stated: dict[str, object] = {"passed_over": len(rows) - len(lines.records)}
    stated |= {} if "account" in table.columns else {"account": account}
    columns = {"amount": None} | {c: None for c in table.columns if c and c not in lines.used}
    return Reading(
        STATEMENT,
        table.format,
        lambda: lines.records,
        tuple(columns),
        periods=tuple(periods),
        warnings=tuple(warnings),
        stated=stated,
        contradiction=_contradiction(table, titles, options, lines),
    )


def _lacks_its_end(table: Table, movements: list[Row], signs: Signs) -> bool:
    """Whether the last row stops before its amount, or within it, to judge by the other rows."""
    *others, last = movements
    if not any(map(last.values.get, signs.columns)):
        return True
    if table.columns[-1] not in signs.columns or not (cell := last.values.get(table.columns[-1])):
        return False
    cells = [text for row in others for name in signs.columns if (text := row.values.get(name))]
    lacks_cents = not _CENTS.search(cell) and all(map(_CENTS.search, cells))
    lacks_side = bool(cells) and cell[-1].isdigit() and not any(c[-1].isdigit() for c in cells)
    return lacks_cents or lacks_side


def _contradiction(
    table: Table, titles: Titles, options: ReadOptions, lines: "_Lines"
) -> str | None:
    if given := options.account:
        named = {owner[0] for owner, _ in lines.entries if owner}
        if named and not any(is_one_account(given, each) for each in named):
            return contradictions.of_account(given, named)
        if "account" not in table.columns and titles.contradicts(given):
            parts = filter(None, (titles.named.branch, titles.named.number))
            return contradictions.of_account(given, [titles.account or "/".join(parts)])
    return contradictions.of_covers(options.covers, titles.period, lines.days)


def _remarks(table: Table, scheduled: int) -> Iterator[str]:
    if table.layout is CARD:
        yield "it is read as a card's bill, in which a positive amount is a debit"
    if scheduled:
        yield f"{scheduled:,} row(s) under a heading of future entries are not read"


def _roles(rows: list[Row]) -> Iterator[_RowRole]:
    roles = [_role(row) for row in rows]
    has_balances = "opening" in roles
    is_scheduled = False
    for row, role in zip(rows, roles, strict=True):
        cells = [cell for cell in row.values.values() if cell]
        if role == "note" and _SCHEDULED.fullmatch(fold_name(cells[0])):
            is_scheduled = True
        elif role == "note" and "lancamentos" in fold_name(cells[0]):
            is_scheduled = False
        # A payer can write this one word, so only a balance to check it against settles it.
        if role == "day" and fold_name(_label(row)) == "saldo":
            is_alone = not has_balances and not any(map(row.values.get, BALANCE_COLUMNS))
            role = "doubtful" if is_alone and is_date(row.values.get("date", "")) else role
        yield "scheduled" if is_scheduled and role != "note" else role


def _label(row: Row) -> str:
    """Its description or, where no column is known to hold that, any cell that names a balance."""
    cells = [cell for cell in row.values.values() if cell] or [""]
    return row.values.get("description") or next(filter(balance_role, cells), cells[0])


def _role(row: Row) -> _RowRole:
    values = row.values
    if row.problem:
        return "movement"
    if total_label(row, ["date"]):
        return "total"
    label = _label(row)
    role = balance_role(label)
    # A bank numbers its movements, and not its balances.
    if values.get("reference", "").strip("0-") and values.get("date"):
        return "doubtful" if role == "opening" else "movement"
    if _DATED_TOTAL.fullmatch(fold_name(label)):
        return "total"
    return role or ("note" if note_in(row) else "movement")


@dataclass
class _Lines:
    """The records of a statement, and its entries by account and currency."""

    signs: Signs
    options: ReadOptions
    defaults: dict[str, str]
    records: list[Record] = field(default_factory=list)
    entries: list[tuple[tuple[str, str] | None, Entry]] = field(default_factory=list)

    @property
    def used(self) -> set[str]:
        """Columns that end up in the amount or in the checks."""
        direction = self.signs.direction or "direction"
        return {"amount", direction, *self.signs.columns, *BALANCE_COLUMNS}

    @property
    def days(self) -> list[date]:
        return [day for _, e in self.entries if e.role == "movement" and (day := _day(e.day))]

    def add(self, row: Row, role: _RowRole) -> None:
        if role == "note":
            self._continue_description(row)
            return
        if role == "scheduled":
            return
        fields, problem = self._fields(row)
        amount = number_in(fields.get("amount"))
        balance, day_balance = (self._number(row, name) for name in BALANCE_COLUMNS)
        day = fields.get("date") if _day(fields.get("date")) else None
        entry = Entry(row.line, "movement", day, amount, balance)
        # Whatever its words, a row that moves the balance beside it is a movement.
        if role in ("opening", "day", "closing") and amount and balance not in (None, amount):
            role = "movement"
        if role == "doubtful" or (role == "movement" and self._repeats_the_sum(row, amount)):
            problem = (
                "invalid_field",
                "it may be a balance or a total, and no movement",
            )
        if role == "movement" or role == "doubtful":
            fields |= {"unended": "yes"} if row.is_unended else {}
            payload = json.dumps(row.values, ensure_ascii=False)
            self.records.append(Record(row.line, payload, fields, problem))
        else:
            entry = self._control(row, entry, role)
        is_named = "account" in fields and "currency" in fields
        owner = (fields["account"], fields["currency"].upper()) if is_named else None
        self.entries.append((owner, entry))
        if day_balance is not None and entry.role == "movement":
            self.entries.append((owner, Entry(row.line, "day", day, balance=day_balance)))

    def _repeats_the_sum(self, row: Row, amount: Decimal | None) -> bool:
        """With a day, `Total` is a payee's name, unless its amount says otherwise."""
        if row.values.get("description", "").lower() not in ("total", "totais", "subtotal"):
            return False
        return amount == sum(e.amount or 0 for _, e in self.entries if e.role == "movement")

    def _control(self, row: Row, entry: Entry, role: Role) -> Entry:
        if role == "total":
            label = total_label(row, ["date"]) or ""
            stated = {name: self._number(row, name) for name in self.signs.columns}
            totals = {name: total for name, total in stated.items() if total is not None}
            return Entry(row.line, "total", label=label, totals=totals)
        figures = (entry.balance, entry.amount, self._number(row, "amount"))
        balance = next((figure for figure in figures if figure is not None), None)
        return Entry(row.line, role, entry.day, balance=balance)

    def _number(self, row: Row, column: str) -> Decimal | None:
        return number_in(self.signs.spelling.amount(row.values.get(column, "")))

    def _fields(self, row: Row) -> tuple[dict[str, str], tuple[str, str] | None]:
        if row.problem:
            return dict(self.defaults), ("unreadable_record", row.problem)
        used, problem = self.used, None
        fields = self.defaults | {n: c for n, c in row.values.items() if c and n not in used}
        if "date" in fields:
            fields["date"] = self.signs.spelling.day(fields["date"], self.options.timezone)
        try:
            if amount := self.signs.amount(row.values):
                fields["amount"] = amount
        except ValueError as error:
            problem = ("unreadable_record", str(error))
        try:
            if row.values.get("account"):
                fields["account"] = normalise_account(row.values["account"])
        except ValueError as error:
            del fields["account"]
            problem = problem or ("invalid_field", f"account: {error}")
        return fields, problem

    def _continue_description(self, row: Row) -> None:
        """Bradesco names the payer on a row of its own, under the line."""
        last = self.records[-1] if self.records else None
        words = row.values.get("description", "")
        if last and last.fields and last.number + 1 == row.line and ":" in words:
            joined = " - ".join(filter(None, [last.fields.get("description"), words]))
            self.records[-1] = replace(last, fields={**last.fields, "description": joined})

    def verdict(self, titles: Titles) -> tuple[list[Period], list[str]]:
        """The days covered, by account, and what does not add up."""
        owner = next((owner for owner, _ in self.entries if owner), None)
        groups = defaultdict(list)
        for own, entry in self.entries:
            owner = own or owner
            groups[owner].append(entry)
        accounts = {owner[0] for owner in groups if owner} or {self.defaults.get("account", "")}
        faults = list(total_faults([entry for _, entry in self.entries]))
        broken = set(accounts) if faults else set()
        for owner, entries in groups.items():
            if found := balance_faults(entries):
                faults += found
                broken |= {owner[0]} if owner else accounts

        warnings = [
            f"{fault}: without --covers, the statement covers no day"
            for fault in faults[:MAX_WARNINGS]
        ]
        if len(faults) > MAX_WARNINGS:
            warnings.append(f"{len(faults) - MAX_WARNINGS:,} more balances or totals do not agree")
        span, days = titles.period, self.days
        if span and days and not span[0] <= min(days) <= max(days) <= span[1]:
            warnings.append(f"it has lines outside its period, {span[0]} to {span[1]}")
            span = None
        periods = [
            Period(account, span and span[0], span and span[1], account not in broken)
            for account in sorted(accounts)
            if account
        ]
        return periods, warnings


def _day(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text or "")
    except ValueError:
        return None
