"""The ledger's set-up file, and the tables of accounts, histories and balances that it names."""

import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

from lastro.core.errors import InputError
from lastro.core.money import format_cents, parse_cents
from lastro.formats import limits
from lastro.formats.ct32 import plain_code
from lastro.formats.ipl import FUND
from lastro.formats.ipl_layout import IplLayout, parse_layout
from lastro.formats.spellings import Spelling
from lastro.formats.tables.layout import Layout
from lastro.formats.tables.opening import open_table
from lastro.formats.tables.settling import settle_spelling
from lastro.formats.tables.table import Row, Table
from lastro.formats.text import read_bytes
from lastro.formats.toml_file import Section, parse_toml

QUOTA_DECIMALS = 8
FLAGS = ("documento", "loteencerra", "lanencerra", "business_days_only")
LOT_KEYS = ("day", "code")
QUOTA_ROLES = ("assets", "liabilities", "capital")

_MOST_DECIMALS = 12
# An IPL's amount has 17 digits, and the largest funds hold more than 100 billion.
_LIMIT_CENTS = 10**17
_PERIOD = re.compile(r"(?!0000)[0-9]{4}-(0[1-9]|1[0-2])")
_CODE = re.compile(r"[0-9A-Za-z]+([./-][0-9A-Za-z]+)*")
_ROW_IN_A_NAME = re.compile(r"[\r\n][0-9][0-9A-Za-z./-]*[;,|\t]")
_NUMBER = re.compile(r"[0-9]{1,18}(\.[0-9]{1,18})?")
_ALIASES = {"codigo": "code", "nome": "name", "descricao": "name"}
_BALANCES = Layout(
    "opening balances", ("account", "balance"), {"conta": "account", "saldo": "balance"}
)


@dataclass(frozen=True)
class QuotaRules:
    assets: tuple[str, ...]
    liabilities: tuple[str, ...]
    capital: tuple[str, ...]
    initial_value: Decimal
    decimals: int
    rounding: str


@dataclass(frozen=True)
class CodeList:
    """Names by code, and the line of `file` that each came from."""

    file: str
    names: dict[str, str]
    lines: dict[str, int]


@dataclass(frozen=True)
class OpeningBalance:
    line: int
    account: str
    cents: int


@dataclass(frozen=True)
class Opening:
    day: date
    file: str
    balances: list[OpeningBalance]
    quotas: Decimal | None


@dataclass(frozen=True)
class CompanySetup:
    """`source` is kept so that a later check can name its line."""

    source: Section
    empresa: str
    filial: str
    name: str
    flags: dict[str, bool]
    lot_key: str
    funds: list[str] | None
    open_periods: set[str] | None
    accounts: CodeList
    histories: CodeList
    opening: Opening | None
    quota: QuotaRules | None
    layout: IplLayout


def read_setup(path: Path) -> list[CompanySetup]:
    file = parse_toml(read_bytes(path), str(path))
    file.allow_only(["companies"])
    companies: dict[tuple[str, str], CompanySetup] = {}
    for section in file.sections("companies"):
        company = _company(section, path.parent)
        key = plain_code(company.empresa), plain_code(company.filial)
        if companies.setdefault(key, company) is not company:
            raise section.error(None, f"company {company.empresa}/{company.filial} appears twice")
    if not companies:
        raise file.error(None, "there is no [[companies]] table")
    return list(companies.values())


def parse_period(text: str) -> str:
    if not _PERIOD.fullmatch(text):
        raise ValueError(f"{text!r} is not a month such as 2026-05")
    return text


def _company(section: Section, folder: Path) -> CompanySetup:
    own = ["empresa", "filial", "name", "lot_key", "open_periods", "accounts", "histories"]
    section.allow_only([*own, *FLAGS, "funds", "opening", "quota", "layout"])
    return CompanySetup(
        source=section,
        empresa=_company_code(section, "empresa"),
        filial=_company_code(section, "filial"),
        name=section.need("name", str),
        flags={flag: section.flag(flag, default=False) for flag in FLAGS},
        lot_key=section.choice("lot_key", LOT_KEYS),
        funds=_funds(section),
        open_periods=_periods(section),
        accounts=_code_list(_table_path(section, "accounts", folder), "accounts"),
        histories=_code_list(_table_path(section, "histories", folder), "histories"),
        opening=_opening(section.section("opening"), folder)
        if "opening" in section.values
        else None,
        quota=_quota(section.section("quota")) if "quota" in section.values else None,
        layout=parse_layout(section.section("layout")),
    )


def _company_code(section: Section, key: str) -> str:
    code = section.need(key, str)
    if not (code.isascii() and code.isalnum()):
        raise section.error(key, f'{key} must be digits or letters, such as "0001"')
    return code


def _funds(section: Section) -> list[str] | None:
    if "funds" not in section.values:
        return None
    funds = sorted({fund.upper() for fund in section.texts("funds")})
    for fund in funds:
        if not FUND.fullmatch(fund):
            raise section.error("funds", f"funds: {fund!r} is not a fund's code, such as 003AA")
    return funds


def _periods(section: Section) -> set[str] | None:
    if "open_periods" not in section.values:
        return None
    try:
        return set(map(parse_period, section.texts("open_periods")))
    except ValueError as error:
        raise section.error("open_periods", f"open_periods: {error}") from error


def _table_path(section: Section, key: str, folder: Path) -> Path:
    path = folder / section.need(key, str)
    try:
        is_file = stat.S_ISREG(path.stat().st_mode)  # From Python 3.14, `is_file` hides the cause.
    except (FileNotFoundError, NotADirectoryError, ValueError):
        is_file = False
    except OSError as error:
        raise section.error(key, f"{key}: the file cannot be read: {error.strerror}") from error
    if not is_file:
        raise section.error(key, f"{key}: there is no file {path}")
    limits.SETUP_BYTES.check(path.stat().st_size, str(path))
    return path


def _sound_rows(table: Table) -> Iterator[Row]:
    for row in table.rows():
        if row.problem:
            raise InputError(table.name, row.line, row.problem)
        yield row


def _code_list(path: Path, noun: str) -> CodeList:
    table = open_table(path, Layout(noun, ("code", "name"), _ALIASES))
    found = CodeList(table.name, {}, {})
    for row in _sound_rows(table):
        code, name = row.values.get("code", ""), row.values.get("name", "")
        if not _CODE.fullmatch(code):
            cause = f"{code!r} is not a code: use digits, with dots or dashes between groups"
        elif code in found.names:
            cause = f"{code} is already on line {found.lines[code]}"
        elif not name or "\x00" in name:
            cause = f"{code} has no readable name"
        elif _ROW_IN_A_NAME.search(name):
            cause = f"the name of {code} runs into the rows below it: close its quote"
        else:
            found.names[code], found.lines[code] = name, row.line
            continue
        raise InputError(table.name, row.line, cause)
    if not found.names:
        raise InputError(table.name, table.header_line, f"there are no {noun} under the header")
    return found


def _opening(section: Section, folder: Path) -> Opening:
    section.allow_only(["date", "balances", "quotas"])
    table = open_table(_table_path(section, "balances", folder), _BALANCES)
    rows, balances = list(_sound_rows(table)), []
    if not rows:
        raise InputError(table.name, table.header_line, "there are no balances under the header")
    try:
        spelling = settle_spelling(table, ["balance"])
    except InputError as error:
        cause = "a mark before three digits may be for thousands or decimals: write two decimals"
        raise InputError(table.name, error.line, f"balance: {cause}") from error
    for row in rows:
        try:
            cents = _balance_cents(spelling, row.values.get("balance", ""))
        except ValueError as error:
            raise InputError(table.name, row.line, f"balance: {error}") from error
        balances.append(OpeningBalance(row.line, row.values.get("account", ""), cents))
    if total := sum(balance.cents for balance in balances):
        cause = f"the balances sum to {format_cents(total)}, not zero: a credit balance is negative"
        raise InputError(table.name, None, cause)
    quotas = _number(section, "quotas", QUOTA_DECIMALS)
    return Opening(section.need("date", date), table.name, balances, quotas)


def _balance_cents(spelling: Spelling, cell: str) -> int:
    """In the books a debit is positive and a credit negative: the reverse of a bank statement."""
    side = cell[-1:].upper()
    if side not in ("D", "C"):
        return parse_cents(spelling.amount(cell), limit_cents=_LIMIT_CENTS)
    cents = parse_cents(spelling.amount(cell[:-1].strip()), limit_cents=_LIMIT_CENTS)
    if cents < 0:
        raise ValueError(f"{cell!r} has both a sign and a side: keep one")
    return cents if side == "D" else -cents


def _quota(section: Section) -> QuotaRules:
    section.allow_only(QuotaRules.__dataclass_fields__)
    assets, liabilities, capital = (section.texts(role) for role in QUOTA_ROLES)
    if not assets or not capital:
        raise section.error(None, "a quota needs at least one account in assets and in capital")
    decimals = section.get("decimals", int)
    decimals = QUOTA_DECIMALS if decimals is None else decimals
    if not 0 <= decimals <= _MOST_DECIMALS:
        raise section.error("decimals", f"decimals must be from 0 to {_MOST_DECIMALS}")
    initial_value = _number(section, "initial_value", decimals)
    if initial_value == 0:
        raise section.error("initial_value", "initial_value must be above zero")
    rounding = section.choice("rounding", ("truncate", "half_up"))
    return QuotaRules(assets, liabilities, capital, initial_value or Decimal(1), decimals, rounding)


def _number(section: Section, key: str, decimals: int) -> Decimal | None:
    def parse(text: str) -> Decimal:
        if not _NUMBER.fullmatch(text):
            raise ValueError(f'{text!r} is not a number such as "1000.50"')
        units, _, fraction = text.partition(".")
        if fraction[decimals:].strip("0"):
            raise ValueError(f"{text} has more than {decimals} decimals")
        return Decimal(f"{units}.{fraction[:decimals].ljust(decimals, '0')}")

    return section.parsed(key, parse)
