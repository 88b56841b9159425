"""A copy of a workspace in which a change can be tried. Nothing reaches the real one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import sqlalchemy as sa

from lastro.store.data_files import DataFiles, LocalFiles
from lastro.store.database import Database, metadata
from lastro.store.workspace import DATABASE_FILE, Workspace


@dataclass(frozen=True, kw_only=True)
class TrialCopy(Workspace):
    """It reads the files of `real`, and writes only under `folder`."""

    real: Workspace
    folder: Path

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @cached_property
    def files(self) -> DataFiles:
        return _Overlay(self.folder / "files", self.real.files)


def trial_copy(
    real: Workspace, folder: Path, copied: Iterable[sa.Table], empty: Iterable[sa.Table]
) -> TrialCopy:
    """Its database has these tables alone, since the ledger's may be large."""
    database, copied = Database.at(folder / DATABASE_FILE), list(copied)
    try:
        with real.database.read() as reading, database.write() as writing:
            metadata.create_all(writing, [*copied, *empty], checkfirst=False)
            for table in sa.schema.sort_tables(copied):
                query = sa.select(table).order_by(*table.primary_key)
                if rows := [dict(row) for row in reading.execute(query).mappings()]:
                    writing.execute(table.insert(), rows)
    except BaseException:
        database.close()
        raise
    return TrialCopy(real.root, real.settings, database, real=real, folder=folder)


class _Overlay(LocalFiles):
    """A folder laid over other files, which are only read."""

    def __init__(self, root: Path, below: DataFiles) -> None:
        super().__init__(root)
        self._own, self._below = LocalFiles(root), below

    def get(self, key: str) -> bytes | None:
        return self._holder(key).get(key)

    def address(self, key: str) -> str:
        return self._below.address(key)

    def paths(self, keys: Sequence[str]) -> list[Path]:
        others = self._own.missing(keys)
        below = dict(zip(others, self._below.paths(others), strict=True))
        return [below.get(key, self._root / key) for key in keys]

    def borrowed(self, key: str) -> AbstractContextManager[Path]:  # type: ignore[override]
        return self._holder(key).borrowed(key)

    def size(self, key: str) -> int | None:
        return self._holder(key).size(key)

    def sizes(self, folder: str) -> Iterator[int]:
        yield from self._own.sizes(folder)
        yield from self._below.sizes(folder)

    def keys(self, folder: str) -> Iterator[str]:
        yield from self._own.keys(folder)
        yield from self._below.keys(folder)

    def names(self, folder: str) -> set[str]:
        return self._own.names(folder) | self._below.names(folder)

    def missing(self, keys: Sequence[str]) -> list[str]:
        return self._below.missing(self._own.missing(keys))

    def damage_to(self, key: str, sha256: str | None) -> str | None:
        return self._holder(key).damage_to(key, sha256)

    def _holder(self, key: str) -> DataFiles:
        return self._below if self._own.missing([key]) else self._own
