"""A load is one file received, and the log of loads is what every table is computed from."""

import json
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any, Self

import sqlalchemy as sa

from lastro.formats.records import STATEMENT, ReadOptions
from lastro.formats.spellings import Spelling
from lastro.pipeline.tables import loads

RECORDS_PER_LOAD = 10**9


@dataclass(frozen=True)
class LoadOptions:
    """What the user says that a file does not. `account` is in Lastro's own spelling."""

    covers: tuple[date, date] | None = None
    account: str | None = None
    currency: str | None = None
    decimal: str | None = None
    date_order: str | None = None

    def for_reading(self) -> ReadOptions:
        spelling = Spelling(self.decimal, self.date_order)
        return ReadOptions(self.account, self.currency or "BRL", spelling)

    def that_apply(self, kind: str, is_table: bool) -> Self:
        """Less those that change nothing in such a file, so that they do not make it a new one."""
        statement = (self.covers, self.account, self.currency) if kind == STATEMENT else (None,) * 3
        return type(self)(*statement, *((self.decimal, self.date_order) if is_table else ()))

    def to_json(self) -> str:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return json.dumps(given, default=str, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        if "covers" in values:
            values["covers"] = tuple(map(date.fromisoformat, values["covers"]))
        return cls(**values)


@dataclass(frozen=True, kw_only=True)
class Load:
    id: int
    status: str
    source: str
    received_as: str
    options: LoadOptions
    ingested_at: datetime
    code_version: str
    kind: str | None = None
    format: str | None = None
    source_file: str | None = None
    sha256: str | None = None
    schema_version: int | None = None
    records: int = 0
    resent_of: int | None = None
    error: str | None = None
    error_line: int | None = None
    source_time: datetime | None = None
    duration_ms: int = 0

    @property
    def batch_id(self) -> str:
        return batch_id(self.id)


def batch_id(load_id: int) -> str:
    return f"L{load_id:06}"


def stored_loads(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Load]:
    found = []
    for row in connection.execute(sa.select(loads).where(*conditions).order_by(loads.c.id)):
        values: dict[str, Any] = row._asdict()
        values["options"] = LoadOptions.from_json(row.options)
        found.append(Load(**values))
    return found


def next_load_id(connection: sa.Connection) -> int:
    return (connection.scalar(sa.select(sa.func.max(loads.c.id))) or 0) + 1


def log_load(connection: sa.Connection, load: Load) -> None:
    connection.execute(loads.insert().values(asdict(load) | {"options": load.options.to_json()}))
