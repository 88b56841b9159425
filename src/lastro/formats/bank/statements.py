"""Statements, whatever their format: checking their balances and turning them into a reading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from lastro.core.bank_accounts import is_one_account
from lastro.core.errors import InputError
from lastro.core.money import format_cents, to_decimal
from lastro.formats import contradictions
from lastro.formats.bank.accounts import NamedAccount, choose_accounts
from lastro.formats.documents import Values, capped
from lastro.formats.records import STATEMENT, Period, Reading, ReadOptions, Record

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Entry:
    payload: str
    values: Values
    day: date | None = None
    cents: int | None = None


@dataclass(frozen=True)
class Balance:
    line: int
    cents: int
    day: date | None


@dataclass
class Statement:
    """One account's lines for one period. `set_aside` counts rows that are no movement."""

    line: int
    account: NamedAccount = field(default_factory=NamedAccount)
    currency: str = ""
    entries: list[Entry] = field(default_factory=list)
    opening: Balance | None = None
    closing: Balance | None = None
    first_day: date | None = None
    last_day: date | None = None
    is_whole: bool = True
    set_aside: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def days(self) -> list[date]:
        return [entry.day for entry in self.entries if entry.day]

    @property
    def amounts(self) -> list[int] | None:
        """None if one is unreadable. Its day is then not covered, and no total can be checked."""
        amounts = [entry.cents for entry in self.entries if entry.cents is not None]
        return amounts if len(amounts) == len(self.entries) else None

    def warn(self, line: int, what: str) -> None:
        self.warnings.append(f"line {line}: {what}")

    def fail(self, line: int, what: str) -> None:
        self.is_whole = False
        self.warn(line, f"{what}, so the statement covers no day")

    def check_total(self, line: int, what: str, stated_cents: int, found_cents: int) -> None:
        if stated_cents != found_cents:
            stated, found = format_cents(stated_cents), format_cents(found_cents)
            self.fail(line, f"{what} is {stated}, but the lines give {found}")

    def check_sides(self, line: int, credits: int | None, debits: int | None) -> None:
        if (amounts := self.amounts) is None:
            return
        if credits is not None:
            self.check_total(line, "the total of credits", credits, sum(max(a, 0) for a in amounts))
        if debits is not None:
            self.check_total(line, "the total of debits", debits, sum(max(-a, 0) for a in amounts))

    def check_balances(self) -> None:
        if self.opening and self.closing and (amounts := self.amounts) is not None:
            found = self.opening.cents + sum(amounts)
            self.check_total(self.closing.line, "the closing balance", self.closing.cents, found)

    def cover_between_balances(self) -> None:
        """An opening balance is dated on the first day or on the one before: only lines tell."""
        self.last_day = self.closing.day if self.closing else None
        if self.opening and (day := self.opening.day):
            self.first_day = day if day == self.last_day or day in self.days else day + ONE_DAY


def statement_reading(
    file_format: str, statements: Sequence[Statement], name: str, options: ReadOptions
) -> Reading:
    chosen = choose_accounts((statement.account for statement in statements), options.account)
    accounts = []
    for statement in statements:
        if (account := chosen[statement.account]) is None:
            cause = "the statement names no account: give it with --account"
            raise InputError(name, statement.line, cause)
        accounts.append(account)
        _explain_defaults(statement, account, options)
    _refuse_repeats(statements, accounts, name)

    warnings = [warning for statement in statements for warning in statement.warnings]
    records = list(_records(statements, accounts, options))
    stated: dict[str, object] = {"accounts": sorted(set(accounts))}
    if set_aside := sum(statement.set_aside for statement in statements):
        stated["set_aside"] = set_aside
    if not records and all(statement.is_whole for statement in statements):
        currencies = {statement.currency or options.currency for statement in statements}
        stated |= {"credits": to_decimal(0), "debits": to_decimal(0)}
        stated["currency"] = currencies.pop() if len(currencies) == 1 else None
    return Reading(
        STATEMENT,
        file_format,
        lambda: records,
        periods=tuple(map(_period, statements, accounts)),
        warnings=capped(warnings),
        stated=stated,
        contradiction=_contradiction(statements, accounts, options),
    )


def _contradiction(
    statements: Sequence[Statement], accounts: list[str], options: ReadOptions
) -> str | None:
    given, named = options.account, set(accounts)
    if given and given not in named and not any(is_one_account(given, each) for each in named):
        return contradictions.of_account(given, named)
    # An opening balance may be dated on the first day, though only a line can show that it is.
    ends = [(each.first_day, each.last_day) for each in statements]
    openings = [each.opening.day for each in statements if each.opening and each.opening.day]
    stated = [day for pair in ends for day in pair if day] + openings
    period = (min(stated), max(stated)) if all(map(all, ends)) and stated else None
    days = [day for statement in statements for day in statement.days]
    return contradictions.of_covers(options.covers, period, days)


def no_branch_warning(account: str) -> str:
    return f"the file names no branch, so the account is {account}: give it with --account"


def _explain_defaults(statement: Statement, account: str, options: ReadOptions) -> None:
    if statement.account.lacks_branch and account != options.account:
        statement.warn(statement.line, no_branch_warning(account))
    if not statement.currency and any("currency" not in e.values.fields for e in statement.entries):
        statement.warn(statement.line, f"no currency is named, so it is {options.currency}")


def _refuse_repeats(statements: Sequence[Statement], accounts: list[str], name: str) -> None:
    """Identical lines of one file all count, so exports joined end to end would count twice."""
    seen: dict[tuple[str, ...], Statement] = {}
    previous: dict[str, Statement] = {}
    for statement, account in zip(statements, accounts, strict=True):
        keys, before = _keys(statement, account), previous.get(account)
        previous[account] = statement
        carries_on = False
        if before and before.closing and statement.opening:
            closing, opening = before.closing.cents, statement.opening.cents
            carries_on = closing == opening and (
                keys != _keys(before, account) or sum(statement.amounts or ()) != 0
            )
            if closing != opening and before.currency == statement.currency:
                figures = f"{format_cents(opening)}, but the last closed at {format_cents(closing)}"
                statement.warn(statement.opening.line, f"this statement opens at {figures}")
        if not carries_on and (earlier := next((seen[key] for key in keys if key in seen), None)):
            cause = f"this statement repeats lines of the one at line {earlier.line}"
            raise InputError(name, statement.line, f"{cause}: send each as a file of its own")
        seen |= dict.fromkeys(keys, statement)


def _keys(statement: Statement, account: str) -> list[tuple[str, ...]]:
    return [
        (account, statement.currency, *(v for n, v in entry.values.fields.items() if n != "fitid"))
        for entry in statement.entries
        if not entry.values.problem
    ]


def _records(
    statements: Sequence[Statement], accounts: list[str], options: ReadOptions
) -> Iterator[Record]:
    lines = [entry.values.line for statement in statements for entry in statement.entries]
    numbers = iter(lines if len(set(lines)) == len(lines) else range(1, len(lines) + 1))
    for statement, account in zip(statements, accounts, strict=True):
        shared = {"account": account, "currency": statement.currency or options.currency}
        for entry in statement.entries:
            values = entry.values
            yield Record(next(numbers), entry.payload, shared | values.fields, values.problem)


def _period(statement: Statement, account: str) -> Period:
    first_day = statement.first_day or min(statement.days, default=None)
    last_day = statement.last_day or max(statement.days, default=None)
    # With no days of its own it would take those of the account's other statements.
    return Period(account, first_day, last_day, statement.is_whole and bool(first_day and last_day))
