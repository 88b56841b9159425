"""The banks' files: one for each bank and export, with all the accounts that it holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from lastro.demo.messy.days import EXPORTS, later
from lastro.demo.messy.market import CNAB_BANKS
from lastro.demo.messy.world import BankLine, Partner, reais

_OPENING_BALANCE = 5000_00
_OFX_HEADER = """\
OFXHEADER:100
DATA:OFXSGML
VERSION:102
SECURITY:NONE
ENCODING:USASCII
CHARSET:1252
COMPRESSION:NONE
OLDFILEUID:NONE
NEWFILEUID:NONE
"""
_OFX_SUCCESS = "<STATUS><CODE>0<SEVERITY>INFO</STATUS>"

# Text goes at its first position, and a number fills its span with zeros.
Fields = dict[int | tuple[int, int], object]


@dataclass(frozen=True)
class _Statement:
    holder: Partner
    first_day: date
    last_day: date
    opening: int
    lines: Sequence[BankLine]

    @property
    def closing(self) -> int:
        return self.opening + sum(line.cents for line in self.lines)


def statement_files(
    holders: Sequence[Partner],
    lines: Sequence[BankLine],
    *,
    withheld: bool = False,
    in_other_format: bool = False,
) -> Iterator[tuple[str, bytes]]:
    """The statements that came, or else those that are `withheld` as a fault."""
    by_holder = defaultdict(list)
    for line in lines:
        by_holder[line.holder].append(line)
    for first, last in EXPORTS:
        by_bank = defaultdict(list)
        for holder in holders:
            if withheld != bool(holder.statement_gap and first <= holder.statement_gap[0] <= last):
                continue
            own = by_holder[holder]
            opening = _OPENING_BALANCE + sum(line.cents for line in own if line.day < first)
            within = [line for line in own if first <= line.day <= last]
            by_bank[holder.account.bank].append(_Statement(holder, first, last, opening, within))
        for bank, statements in sorted(by_bank.items()):
            is_cnab = (bank in CNAB_BANKS) != in_other_format
            suffix, write = ("ret", _cnab240) if is_cnab else ("ofx", _ofx)
            text = "".join(f"{record}\r\n" for record in write(statements))
            yield f"banks/{bank}-{last}.{suffix}", text.encode("cp1252")


def _ofx(statements: Sequence[_Statement]) -> Iterator[str]:
    exported = later(statements[0].last_day, 1)
    yield from (*_OFX_HEADER.splitlines(), "", "<OFX>")
    yield f"<SIGNONMSGSRSV1><SONRS>{_OFX_SUCCESS}<DTSERVER>{exported:%Y%m%d}060000[-3:BRT]"
    yield "<LANGUAGE>POR</SONRS></SIGNONMSGSRSV1><BANKMSGSRSV1>"
    for number, statement in enumerate(statements, start=1):
        account = statement.holder.account
        yield f"<STMTTRNRS><TRNUID>{number}{_OFX_SUCCESS}<STMTRS><CURDEF>BRL"
        yield f"<BANKACCTFROM><BANKID>0{account.bank}<BRANCHID>{account.branch:04}"
        yield f"<ACCTID>{account.number}-{account.digit}<ACCTTYPE>CHECKING</BANKACCTFROM>"
        yield f"<BANKTRANLIST><DTSTART>{statement.first_day:%Y%m%d}"
        yield f"<DTEND>{statement.last_day:%Y%m%d}"
        # Banks number the lines afresh in each export, and Santander writes a decimal comma.
        mark = "," if account.bank == "033" else "."
        for place, line in enumerate(statement.lines, start=1):
            yield (
                f"<STMTTRN><TRNTYPE>{'CREDIT' if line.cents > 0 else 'DEBIT'}"
                f"<DTPOSTED>{line.day:%Y%m%d}100000[-3:BRT]"
                f"<TRNAMT>{reais(line.cents).replace('.', mark)}<FITID>{place}"
                f"<CHECKNUM>{line.document}<MEMO>{line.text}</STMTTRN>"
            )
        yield f"</BANKTRANLIST><LEDGERBAL><BALAMT>{reais(statement.closing).replace('.', mark)}"
        yield f"<DTASOF>{statement.last_day:%Y%m%d}</LEDGERBAL></STMTRS></STMTTRNRS>"
    yield "</BANKMSGSRSV1></OFX>"


def _cnab240(statements: Sequence[_Statement]) -> Iterator[str]:
    exported = later(statements[0].last_day, 1)
    records: list[Fields] = [{4: "00000", 18: "2", 143: f"2{exported:%d%m%Y}060000"}]
    for number, statement in enumerate(statements, start=1):
        records += [record | {(4, 7): number} for record in _cnab_batch(statement)]
    records.append({4: "99999", (18, 23): len(statements), (24, 29): len(records) + 1})
    return (_fixed_width(record | {1: statements[0].holder.account.bank}) for record in records)


def _cnab_batch(statement: _Statement) -> Iterator[Fields]:
    holder, account, lines = statement.holder, statement.holder.account, statement.lines
    whose: Fields = {18: f"2{holder.cnpj}", (53, 57): account.branch, (59, 70): account.number}
    whose[71] = account.digit
    named: Fields = whose | {73: holder.name.upper()[:30]}
    opening = _dated_amount(later(statement.first_day, -1), statement.opening)
    yield named | opening | {8: "1E04", 170: "FBRL"}
    for place, line in enumerate(lines, start=1):
        entry: Fields = {8: "3", (9, 13): place, 14: "E", 109: "DPV", 177: line.text[:25]}
        entry |= {170: "209" if line.cents > 0 else "112", 202: line.document}
        yield named | _dated_amount(line.day, line.cents) | entry
    totals: Fields = {
        (171, 176): len(lines) + 2,
        (177, 194): -sum(line.cents for line in lines if line.cents < 0),
        (195, 212): sum(line.cents for line in lines if line.cents > 0),
    }
    yield whose | _dated_amount(statement.last_day, statement.closing) | totals | {8: "5", 170: "F"}


def _dated_amount(day: date, cents: int) -> Fields:
    return {143: f"{day:%d%m%Y}", (151, 168): abs(cents), 169: "D" if cents < 0 else "C"}


def _fixed_width(fields: Mapping[int | tuple[int, int], object]) -> str:
    record = [" "] * 240
    for place, value in fields.items():
        first, last = place if isinstance(place, tuple) else (place, 0)
        text = str(value).zfill(last - first + 1)
        record[first - 1 : first - 1 + len(text)] = text
    return "".join(record)
