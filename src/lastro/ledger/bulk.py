"""Inserting many rows at the driver's own speed."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from lastro.core.errors import StorageError


def insert_rows(
    connection: sa.Connection,
    table: sa.Table,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
) -> None:
    """Values go to the driver as they are, so dates and totals must already be text."""
    target = f"{table.name} ({', '.join(table.c[name].name for name in columns)})"
    cursor: Any = connection.connection.cursor()
    try:
        if connection.dialect.name == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ", ".join("?" * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
    except connection.dialect.loaded_dbapi.OperationalError as error:
        raise StorageError(f"the database failed: {str(error).splitlines()[0]}") from error
    finally:
        cursor.close()
