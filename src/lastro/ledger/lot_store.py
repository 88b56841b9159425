"""Lots and their documents: finding, reading and creating them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from lastro.formats.ipl import IplName
from lastro.ledger import lot_rules, tables
from lastro.ledger.bulk import insert_rows
from lastro.ledger.companies import Company
from lastro.ledger.entries import Entry


class Document(NamedTuple):
    id: int
    day: str | None


@dataclass(frozen=True)
class Lot:
    """`entries` is by document and entry code."""

    id: int
    number: str
    day: str | None
    documents: dict[str, Document]
    entries: dict[tuple[str, str], Entry]


def month_lots(connection: sa.Connection, company: Company, year: int, month: int) -> list[Any]:
    query = tables.lots.select().where(company.owns_lot()).filter_by(ano=year, mes=month)
    return list(connection.execute(query))


def find_lots(
    connection: sa.Connection, company: Company, name: IplName, codes: Iterable[str]
) -> dict[str, int]:
    """The ids of the lots that exist for a file's lot codes."""
    columns = list(lot_rules.lot_identity(company.lot_key, "", ""))
    rows = month_lots(connection, company, name.day.year, name.day.month)
    ids = {tuple(getattr(row, column) for column in columns): row.id for row in rows}
    wanted = {
        c: tuple(lot_rules.lot_identity(company.lot_key, str(name), c).values()) for c in codes
    }
    return {code: ids[identity] for code, identity in wanted.items() if identity in ids}


def load_lot(connection: sa.Connection, lot_id: int) -> Lot:
    row = connection.execute(tables.lots.select().filter_by(id=lot_id)).one()
    content = (tables.entries.c[name] for name in tables.ENTRY_COLUMNS)
    found = connection.execute(
        sa.select(tables.documents.c.documento, tables.entries.c.codigo, *content)
        .join_from(tables.documents, tables.entries, in_its_document())
        .where(tables.documents.c.lote_id == lot_id)
    )
    entries = {(each[0], each[1]): Entry._make(each[2:]) for each in found.all()}
    return Lot(lot_id, row.lote, row.diareferencia, _documents(connection, lot_id), entries)


def in_its_document() -> sa.ColumnElement[bool]:
    return tables.entries.c.docto_id == tables.documents.c.id


def create_lots(
    connection: sa.Connection, company: Company, name: IplName, codes: list[str]
) -> dict[str, Lot]:
    """A lot for each code. The company's lock keeps two imports from taking one number."""
    year, month, day = name.day.year, name.day.month, f"{name.day.day:02d}"
    last = max((int(row.lote) for row in month_lots(connection, company, year, month)), default=0)
    numbers = {
        code: code if company.lot_key == "code" else f"{last + count:06d}"
        for count, code in enumerate(codes, start=1)
    }
    insert_rows(
        connection,
        tables.lots,
        ("empresa", "filial", "ano", "mes", "lote", "arquivo_ipl", "lote_ipl", "diareferencia"),
        (
            (company.empresa, company.filial, year, month, number, str(name), code, day)
            for code, number in numbers.items()
        ),
    )
    ids = {row.lote: row.id for row in month_lots(connection, company, year, month)}
    return {code: Lot(ids[number], number, day, {}, {}) for code, number in numbers.items()}


def add_documents(
    connection: sa.Connection, lot: Lot, codes: Iterable[str]
) -> Mapping[str, Document]:
    """All of the lot's documents, once it has these."""
    missing = [(lot.id, code) for code in codes if code not in lot.documents]
    insert_rows(connection, tables.documents, ("lote_id", "documento"), missing)
    return _documents(connection, lot.id) if missing else lot.documents


def set_day(connection: sa.Connection, lot_id: int, day: str | None) -> None:
    connection.execute(tables.lots.update().filter_by(id=lot_id).values(diareferencia=day))


def _documents(connection: sa.Connection, lot_id: int) -> dict[str, Document]:
    columns = tables.documents.c
    query = sa.select(columns.documento, columns.id, columns.diareferencia)
    rows = connection.execute(query.filter_by(lote_id=lot_id))
    return {code: Document(document_id, day) for code, document_id, day in rows}
