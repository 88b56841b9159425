"""Entries one by one, each with the file and line that it came from."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from lastro.core.errors import RefusedError
from lastro.core.money import to_decimal
from lastro.ledger import tables
from lastro.ledger.consolidation import totals_at
from lastro.ledger.context import Ledger
from lastro.ledger.lot_store import in_its_document
from lastro.ledger.queries import books_of, eve_of


@dataclass(frozen=True)
class AccountEntry:
    """One side of an entry. `balance` is the asked account's, after it."""

    date: date
    lote: str
    documento: str
    entry: str
    account: str
    counterpart: str | None
    debit: Decimal | None
    credit: Decimal | None
    balance: Decimal
    history: str
    text: str
    file_name: str
    line: int
    import_id: str


@dataclass(frozen=True)
class HistoryRow:
    """A change to an entry. The old side of an insert, and the new one of a removal, are None."""

    at: datetime
    actor: str
    action: str
    import_id: str | None
    file_name: str | None
    reason: str | None
    lote: str
    documento: str
    entry: str
    old_date: date | None
    old_debit: str | None
    old_credit: str | None
    old_value: Decimal | None
    old_history: str | None
    old_text: str | None
    new_date: date | None
    new_debit: str | None
    new_credit: str | None
    new_value: Decimal | None
    new_history: str | None
    new_text: str | None


def account_entries(
    ledger: Ledger, fund: str, account: str, first: date = date.min, last: date = date.max
) -> list[AccountEntry]:
    """An account's entries, or those of the accounts under it, with a running balance."""
    with books_of(ledger, fund) as (connection, company):
        if company is None:
            return []
        try:
            members = company.chart.under(company.chart.find(account.strip()))
        except ValueError as error:
            raise RefusedError(f"account {error}") from error
        before = totals_at(connection, company, eve_of(company, first, last))
        query = _entries_query(members, first, last).where(company.owns_lot())
        rows = connection.execute(query).all()
    balance = sum(debits - credits for a, (debits, credits) in before.items() if a in members)
    found = []
    for row in rows:
        place = (row.data, row.lote, row.documento, row.codigo)
        source = (row.historico, row.complemento, row.file_name, row.linha, row.uuid)
        amount = to_decimal(row.valor_centavos)
        if row.conta_debito in members:
            balance += row.valor_centavos
            side = (row.conta_debito, row.conta_credito or None, amount, None)
            found.append(AccountEntry(*place, *side, to_decimal(balance), *source))
        if row.conta_credito in members:
            balance -= row.valor_centavos
            other = (row.conta_credito, row.conta_debito or None, None, amount)
            found.append(AccountEntry(*place, *other, to_decimal(balance), *source))
    return found


def history(
    ledger: Ledger, fund: str, first: date = date.min, last: date = date.max
) -> list[HistoryRow]:
    """Every change to the entries of those days, in order. Replaying them all gives the books."""
    event, change, source = tables.events.c, tables.changes.c, tables.imports.c
    content = list(tables.ENTRY_COLUMNS)[:-2]
    query = (
        sa.select(event.at, event.actor, change.action, source.uuid, source.file_name, event.reason)
        .add_columns(change.lote, change.documento, change.codigo)
        .add_columns(*(change[f"{age}_{name}"] for age in ("old", "new") for name in content))
        .join_from(tables.events, tables.changes, change.event_id == event.id)
        .outerjoin(tables.imports, source.id == event.import_id)
        .where(change.old_data.between(first, last) | change.new_data.between(first, last))
        .order_by(event.id, change.position)
    )
    with books_of(ledger, fund) as (connection, company):
        rows = (
            connection.execute(query.where(event.company_id == company.id)).all() if company else []
        )
    return [
        HistoryRow(
            row.at.astimezone(ledger.timezone), *row[1:9], *_side(*row[9:15]), *_side(*row[15:])
        )
        for row in rows
    ]


def _side(day: date | None, debit: str, credit: str, cents: int, code: str, text: str) -> list[Any]:
    return [day, debit or None, credit or None, to_decimal(cents) if day else None, code, text]


def _entries_query(accounts: set[str], first: date, last: date) -> Any:
    entry, lot, source = tables.entries.c, tables.lots.c, tables.imports.c
    order = (entry.data, lot.lote, tables.documents.c.documento, entry.codigo)
    first_month, last_month = (day.year * 100 + day.month for day in (first, last))
    return (
        sa.select(tables.entries, *order[1:3], source.file_name, source.uuid)
        .join_from(tables.lots, tables.documents)
        .join(tables.entries, in_its_document())
        .join(tables.imports, source.id == entry.import_id)
        .where((lot.ano * 100 + lot.mes).between(first_month, last_month))
        .where(entry.data.between(first, last))
        .where(entry.conta_debito.in_(accounts) | entry.conta_credito.in_(accounts))
        .order_by(*order)
    )
