"""Events, statements, orders, links and compositions as CSV or XLSX."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path

from lastro.core.bank_accounts import normalise_account
from lastro.core.errors import InputError
from lastro.formats.records import EVENTS, FIELDS, STATEMENT, Reading, ReadOptions, Record
from lastro.formats.spellings import Spelling, is_amount, is_date
from lastro.formats.tables.clean_csv import is_clean_csv
from lastro.formats.tables.kinds import (
    AMOUNTS,
    CARD,
    CARD_HEADERS,
    DATES,
    HEADLESS,
    kind_of,
    layouts_for,
)
from lastro.formats.tables.layout import UnknownHeaderError
from lastro.formats.tables.opening import first_rows, open_table
from lastro.formats.tables.settling import settle_spelling
from lastro.formats.tables.statement_controls import balance_role
from lastro.formats.tables.statements import MAX_WARNINGS, read_statement
from lastro.formats.tables.summary_rows import (
    is_count,
    note_in,
    number_in,
    total_label,
    wrong_total,
)
from lastro.formats.tables.table import TABLE_FORMATS, Row, Table
from lastro.formats.text import fold_name
from lastro.formats.typed_cells import spoilt


def read_record_table(path: Path, name: str, options: ReadOptions) -> Reading:
    table = open_record_table(path, name, options)
    if kind_of(table.layout) == EVENTS and is_clean_csv(path, table, options):
        records = partial(_records, table, Spelling(".", "dmy"), options)
        return Reading(EVENTS, table.format, records, tuple(table.columns), clean_csv=path)
    reading = read_rows(table, options)
    return replace(reading, warnings=(*_lacking_in_every_row(table, options), *reading.warnings))


def _lacking_in_every_row(table: Table, options: ReadOptions) -> Iterator[str]:
    """Otherwise the file would look fine until a run put all of it in quarantine."""
    if kind_of(table.layout) == EVENTS:
        for field in ("provider", "event_date", "currency", "amount"):
            if field not in table.columns and field not in options.constants:
                yield f"no column gives {field}, so no row can count: give it in its source"


def open_record_table(path: Path, name: str, options: ReadOptions) -> Table:
    if not (layouts := layouts_for(options)):
        raise InputError(name, None, f"this is a table, and its source sends {options.kind}")
    may_be_a_banks = options.kind in (None, STATEMENT) and not options.columns
    try:
        table = open_table(path, *layouts, name=name)
    except UnknownHeaderError:
        if may_be_a_banks and _is_headless_statement(path, name):
            return open_table(path, HEADLESS, name=name)
        raise
    if may_be_a_banks and set(filter(None, map(fold_name, table.header))) in CARD_HEADERS:
        return open_table(path, CARD, name=name)
    return table


def _is_headless_statement(path: Path, name: str) -> bool:
    """Three columns, which from the very first row are a day, some words and an amount."""
    rows = [cells for _, cells in first_rows(path, name)]
    if not rows or len(rows[0]) < 3 or any(any(cells[3:]) for cells in rows):
        return False
    day, words, amount = rows[0][:3]
    return is_date(day) and is_amount(amount) and not is_amount(words) and not is_date(words)


def read_rows(table: Table, options: ReadOptions) -> Reading:
    kind = kind_of(table.layout)
    _refuse_records_above(table, kind)
    if kind == STATEMENT:
        return read_statement(table, options)
    totals: list[Row] = []
    footer: list[Row] = []

    def record_rows() -> Iterator[Row]:
        for row in table.rows():
            if table.format not in TABLE_FORMATS:
                yield row
            elif total_label(row, DATES[kind]):
                totals.append(row)
            elif note_in(row):
                footer.append(row)
            else:
                footer.clear()  # Among the records, a stray sentence is a damaged one.
                yield row

    spelling = settle_spelling(table, AMOUNTS[kind], DATES[kind], options.spelling, record_rows())
    passed_over = frozenset(row.line for row in totals + footer)
    records = partial(_records, table, spelling, options, passed_over)
    faults = [f for n in AMOUNTS[kind] for f in _total_faults(records, totals, n, spelling)]
    faults += [f"line {row.line} is taken for a footer, and not read" for row in footer]
    reading = Reading(kind, table.format, records, tuple(filter(None, table.columns)))
    stated = {"passed_over": len(passed_over)} if passed_over else {}
    return replace(reading, warnings=tuple(faults[:MAX_WARNINGS]), stated=stated)


def _refuse_records_above(table: Table, kind: str) -> None:
    """Sorting a sheet can move its header down, and what is above a header is not read."""
    for line, cells in table.titles:
        values = dict(zip(table.columns, cells, strict=False))
        has_amount = any(is_amount(values.get(name, "")) for name in AMOUNTS[kind])
        has_day = any(is_date(values.get(name, "")) for name in DATES[kind])
        is_full = not DATES[kind] and all(map(values.get, table.layout.required))
        if has_amount and (has_day or is_full) and not any(map(balance_role, cells)):
            cause = f"this looks like a record, and the header is on line {table.header_line}"
            raise InputError(table.name, line, f"{cause}: move the header up")


def _records(
    table: Table, spelling: Spelling, options: ReadOptions, skip: frozenset[int] = frozenset()
) -> Iterator[Record]:
    kind = kind_of(table.layout)
    day = lru_cache(4096)(partial(spelling.day, zone=options.timezone))
    readers: dict[str, Callable[[str], str]] = dict.fromkeys(DATES[kind], day)
    readers |= dict.fromkeys(AMOUNTS[kind], spelling.amount)
    if "updated_at" in readers:
        readers["updated_at"] = partial(spelling.moment, zone=options.timezone)
    # An event must name its currency. An ERP has one, and seldom says which.
    is_implied = kind != EVENTS and "currency" not in table.columns
    defaults = {"currency": options.implied_currency} if is_implied else {}
    ids = [n for n in table.columns if n in FIELDS[kind] and n not in (*readers, "description")]
    for row in table.rows():
        if row.line in skip:
            continue
        payload = json.dumps(row.values, ensure_ascii=False)
        if row.problem:
            yield Record(row.line, payload, {}, ("unreadable_record", row.problem))
            continue
        fields = defaults | {name: cell for name, cell in row.values.items() if cell}
        fields |= {name: read(fields[name]) for name, read in readers.items() if name in fields}
        faults = (f"{n} {why}" for n in ids if n in fields and (why := spoilt(fields[n])))
        fault = next(faults, None)
        if "account" in ids and "account" in fields and not fault:
            try:
                fields["account"] = normalise_account(fields["account"])
            except ValueError as error:
                fault = f"account {error}"
        yield Record(row.line, payload, fields, ("invalid_field", fault) if fault else None)


def _total_faults(
    records: Callable[[], Iterator[Record]], totals: list[Row], column: str, spelling: Spelling
) -> Iterator[str]:
    """A total is of the rows since the last one or of all so far, or, at the top, of all."""
    stated = {
        row.line: total
        for row in totals
        if (total := number_in(spelling.amount(row.values.get(column, "")))) is not None
        and not is_count(total_label(row, ()) or "")
    }
    if not stated:
        return
    lines, so_far, sums = iter(stated), Decimal(0), {}
    line = next(lines, None)
    for record in records():
        while line is not None and line < record.number:
            sums[line], line = so_far, next(lines, None)
        text = (record.fields or {}).get(column)
        amount = number_in(text)
        if record.problem or (text and amount is None):
            return  # The rejected row is the fault to report.
        so_far += amount or 0
    before = Decimal(0)
    for line, total in stated.items():
        found = sums.get(line, so_far)
        if total not in (found - before, found, so_far):
            yield wrong_total(line, total, found - before or so_far)
        before = found
