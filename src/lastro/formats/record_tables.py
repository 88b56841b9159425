"""Provider events and bank statements as CSV or XLSX."""

import json
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from lastro.core.bank_accounts import normalise_account
from lastro.core.errors import InputError
from lastro.formats.records import (
    EVENT_AMOUNTS,
    EVENT_DATES,
    EVENTS,
    STATEMENT,
    Reading,
    ReadOptions,
    Record,
)
from lastro.formats.spellings import Spelling, settle_spelling
from lastro.formats.tables import Layout, Row, Table, open_table


def _aliases(**names: str) -> dict[str, str]:
    shared = {"amount": "valor", "currency": "moeda", "description": "descricao historico"}
    return {alias: name for name, words in (shared | names).items() for alias in words.split()}


EVENT_LAYOUT = Layout(
    "provider events",
    required=("payment_id", "type"),
    aliases=_aliases(
        provider="provedor",
        payment_id="pagamento id_pagamento id_do_pagamento",
        installment="parcela",
        installments="parcelas",
        type="tipo",
        version="versao",
        partner="parceiro",
        contract_id="contrato",
        order_id="pedido",
        settlement_batch="lote",
        event_date="data_evento data_do_evento",
        sale_date="data_venda data_da_venda",
        contracting_date="data_contratacao data_da_contratacao",
        due_date="vencimento",
        fee="tarifa taxa",
    ),
)
STATEMENT_LAYOUT = Layout(
    "statement lines",
    required=("date", "amount"),
    aliases=_aliases(account="conta", date="data", reference="referencia"),
)

_TOTAL = re.compile(r"(sub)?tota(l|is)\b", re.IGNORECASE)
_DATE_LIKE = re.compile(r"[0-9]+[-/.][0-9]+[-/.][0-9]+")


def read_record_table(path: Path, name: str, options: ReadOptions) -> Reading:
    table = open_table(path, EVENT_LAYOUT, STATEMENT_LAYOUT, name=name)
    if table.layout is EVENT_LAYOUT:
        spelling = settle_spelling(table, EVENT_AMOUNTS, EVENT_DATES, options.spelling)
        records = partial(_records, table, spelling, EVENT_AMOUNTS, EVENT_DATES)
        return Reading(EVENTS, table.format, records, tuple(filter(None, table.columns)))

    if "account" not in table.columns and options.account is None:
        cause = "the statement has no account column: name its account with --account"
        raise InputError(name, table.header_line, cause)
    spelling = settle_spelling(table, ["amount"], ["date"], options.spelling)
    lines = partial(_statement_lines, table, spelling, options)
    return Reading(STATEMENT, table.format, lines, tuple(filter(None, table.columns)))


def _records(
    table: Table, spelling: Spelling, amounts: tuple[str, ...], dates: tuple[str, ...]
) -> Iterator[Record]:
    date = cache(spelling.date)
    for row in table.rows():
        if _is_total(row):
            continue
        payload = json.dumps(row.values, ensure_ascii=False)
        if row.problem:
            yield Record(row.line, payload, {}, ("unreadable_record", row.problem))
            continue
        fields = {name: cell for name, cell in row.values.items() if cell}
        fields |= {name: spelling.amount(fields[name]) for name in amounts if name in fields}
        fields |= {name: date(fields[name]) for name in dates if name in fields}
        yield Record(row.line, payload, fields)


def _is_total(row: Row) -> bool:
    cells = [cell for cell in row.values.values() if cell]
    return bool(_TOTAL.match(cells[0])) and not any(map(_DATE_LIKE.match, cells))


def _statement_lines(table: Table, spelling: Spelling, options: ReadOptions) -> Iterator[Record]:
    defaults = {"account": options.account} if options.account else {}
    if "currency" not in table.columns:
        defaults["currency"] = options.currency
    for record in _records(table, spelling, ("amount",), ("date",)):
        fields, problem = defaults | dict(record.fields or {}), record.problem
        try:
            if "account" in fields:
                fields["account"] = normalise_account(fields["account"])
        except ValueError as error:
            del fields["account"]
            problem = ("invalid_field", f"account: {error}")
        yield Record(record.number, record.payload, fields, problem)
