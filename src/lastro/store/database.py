"""The relational database, SQLite or PostgreSQL, and its transactions."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from lastro.core.errors import RefusedError, StorageError
from lastro.store.locks import (
    WAIT_SECONDS,
    LostLockError,
    SessionLocks,
    file_lock,
    lock_until_commit,
)
from lastro.store.migrations import migrate

metadata = sa.MetaData()

# Else Python prints a traceback whenever these fail to tidy up a connection that is gone.
for _library in ("sqlalchemy.pool", "psycopg"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

# A server that vanishes without a word is given up after a minute, and not after two hours.
_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}


class Instant(sa.TypeDecorator[datetime]):
    """A point in time, kept in UTC, since SQLite forgets time zones."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and in_utc(value)


def in_utc(stored: datetime) -> datetime:
    return stored.astimezone(UTC) if stored.tzinfo else stored.replace(tzinfo=UTC)


class Database:
    """With a `refusal`, it is read-only, and raises that at any write or lock."""

    def __init__(self, engine: sa.Engine, refusal: RefusedError | None = None) -> None:
        self.engine, self.refusal = engine, refusal
        self._locks = SessionLocks()

    @classmethod
    def at(cls, location: Path | str) -> Self:
        """A SQLite file or a PostgreSQL URL, as it is."""
        return cls(_sqlite(location) if isinstance(location, Path) else _postgres(location))

    @classmethod
    def open(cls, location: Path | str) -> Self:
        """The same, with its tables brought up to date."""
        database = cls.at(location)
        try:
            migrate(database)
        except BaseException:
            database.close()
            raise
        return database

    @property
    def is_postgres(self) -> bool:
        return self.engine.dialect.name == "postgresql"

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A transaction that sees the database as it stood at one moment."""
        with self._connect() as connection:
            if self.is_postgres:
                connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, *locks: str) -> Iterator[sa.Connection]:
        """A transaction, committed unless it raises. Writers that name one lock take turns."""
        self.require_writable()
        with self._connect() as connection:
            if not self.is_postgres:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            for name in locks:
                lock_until_commit(connection, name)
            yield connection
            self._locks.require_all(connection)
            connection.commit()

    @contextmanager
    def lock(self, name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Hold a lock across transactions. It dies with the process that holds it."""
        self.require_writable()
        if self.is_postgres:
            with self._connect() as session, self._locks.hold(session, name, on_wait):
                try:
                    yield
                except Exception:
                    self._blame_a_lost_lock()
                    raise
        else:
            with file_lock(Path(str(self.engine.url.database)).parent / ".lastro", name, on_wait):
                yield

    def require_writable(self) -> None:
        if self.refusal:
            raise self.refusal

    def require_locks(self) -> None:
        """Raises if a lock was lost, as one is when PostgreSQL restarts. Every `write` asks."""
        with self._connect() as connection:
            self._locks.require_all(connection)

    def let_readers_pass_writers(self) -> None:
        """PostgreSQL always does. A SQLite file remembers it."""
        if not self.is_postgres:
            with self._connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        self.engine.dispose()

    def _blame_a_lost_lock(self) -> None:
        """Its next holder clears the work in progress and takes its ids, so other errors follow."""
        try:
            self.require_locks()
        except LostLockError:
            raise
        except StorageError:
            return

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            # While rows are copied, the error may be that of the other kind of database.
            is_own = isinstance(error.orig, sqlite3.Error) != self.is_postgres
            if not (is_own and _is_outage(error)):
                raise
            place = self.engine.url if self.is_postgres else self.engine.url.database
            cause = str(error.orig).strip().splitlines()[0]
            raise StorageError(f"the database {place} failed: {cause}") from error


def _is_outage(error: sa.exc.DBAPIError) -> bool:
    # SQLite reports a damaged file as the bare DatabaseError.
    outages = (sa.exc.OperationalError, sa.exc.InterfaceError)
    return isinstance(error, outages) or type(error) is sa.exc.DatabaseError


def _sqlite(file: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")

    return engine


def _postgres(url: str) -> sa.Engine:
    scheme, _, rest = url.partition("://")
    refusal = "the database must be a URL such as postgresql://user@host/name"
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise RefusedError(refusal)
    try:
        place = sa.make_url(f"postgresql+psycopg://{rest}")
        patience = {name: value for name, value in _PATIENCE.items() if name not in place.query}
        return sa.create_engine(place, pool_pre_ping=True, connect_args=patience)
    except ImportError:
        raise RefusedError("PostgreSQL needs its driver: pip install 'lastro[postgres]'") from None
    except (ValueError, sa.exc.ArgumentError):
        raise RefusedError(refusal) from None
