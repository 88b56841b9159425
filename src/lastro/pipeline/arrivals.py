"""Finding the files in what a user hands over: files, folders, and zips within zips."""

import os
import re
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path, PurePosixPath

from lastro.formats.tables.workbooks import is_workbook
from lastro.store.files import copy_and_hash
from lastro.store.workspace import Workspace

MAX_ZIP_DEPTH = 3
LARGE_BYTES = 32 << 20
_version = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
_WORKSPACE_OWN = re.compile(
    r"lastro\.(toml|id)|lastro\.db(-\w+)?|attachments|closings|drafts|landing|lake|ledger|registry"
)


@dataclass(frozen=True)
class NamedFile:
    """A copy of someone's file, such as an upload. Neither its path nor its time is theirs."""

    path: Path
    name: str


@dataclass(frozen=True)
class Arrival:
    """`path` is a private copy, so that the file cannot change between being hashed and read.

    A large file is read where it is, while `copying` makes that copy. It has no hash until then.
    """

    received_as: str
    path: Path | None = None
    sha256: str | None = None
    modified_at: datetime | None = None
    problem: str | None = None
    copying: "Future[Arrival] | None" = None
    version: object = None

    @property
    def has_changed(self) -> bool:
        """Whether a large file is no longer the one that was opened."""
        try:
            return self.path is None or _version(self.path.stat()) != self.version
        except OSError:
            return True

    def copied(self) -> "Arrival":
        return self.copying.result() if self.copying else self

    @property
    def name(self) -> str:
        return PurePosixPath(self.received_as.replace(os.sep, "/")).name


def find_arrivals(
    workspace: Workspace, paths: Iterable[Path | NamedFile], scratch: Path
) -> Iterator[Arrival]:
    for path in paths:
        if isinstance(path, NamedFile):
            name, arrivals = path.name, _take(path.path, _new_file(scratch), path.name)
        else:
            name, arrivals = _printable(path), _walk(workspace, path, scratch, set())
        found = False
        for arrival in arrivals:
            found = True
            yield arrival
        if not found:
            yield Arrival(name, problem="it holds no files")


def _walk(workspace: Workspace, path: Path, scratch: Path, seen: set[Path]) -> Iterator[Arrival]:
    try:
        if not path.is_dir():
            yield from _take(path, _new_file(scratch))
        elif (folder := path.resolve()) not in seen:
            seen.add(folder)
            for child in sorted(path.iterdir()):
                is_own = folder == workspace.root and is_workspaces_own(child.name)
                if not is_own and not is_clutter(child.name):
                    yield from _walk(workspace, child, scratch, seen)
    except OSError as error:
        if error.filename != str(path):
            raise  # The workspace's disk is at fault, not the user's file.
        yield Arrival(_printable(path), problem=f"cannot be read: {error.strerror}")


def _take(path: Path, copy: Path, name: str | None = None) -> Iterator[Arrival]:
    with path.open("rb") as original, ThreadPoolExecutor(1) as copier:
        seen = os.fstat(original.fileno())
        modified_at = None if name else datetime.fromtimestamp(seen.st_mtime, UTC)
        arrival = Arrival(name or _printable(path), path, None, modified_at)

        def make_copy() -> Arrival:
            return replace(arrival, path=copy, sha256=copy_and_hash(original, copy))

        if seen.st_size < LARGE_BYTES or zipfile.is_zipfile(path):
            yield from _unpack(make_copy(), copy, MAX_ZIP_DEPTH)
        else:
            yield replace(arrival, copying=copier.submit(make_copy), version=_version(seen))


def _unpack(arrival: Arrival, copy: Path, depth: int) -> Iterator[Arrival]:
    if not depth or is_workbook(copy) or not zipfile.is_zipfile(copy):
        yield arrival
        return
    try:
        archive = zipfile.ZipFile(copy)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        yield arrival
        return
    with archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.is_dir() or any(map(is_clutter, member.filename.split("/"))):
                continue
            name, inner = f"{arrival.received_as}/{member.filename}", _new_file(copy.parent)
            try:
                with archive.open(member) as packed:
                    sha256 = copy_and_hash(packed, inner)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                cause = "it has a password" if member.flag_bits & 1 else str(error)
                yield Arrival(name, problem=f"cannot be unpacked: {cause}")
            else:
                yield from _unpack(
                    Arrival(name, inner, sha256, arrival.modified_at), inner, depth - 1
                )


def is_workspaces_own(name: str) -> bool:
    """Whether Lastro keeps something under this name, at the top of a workspace."""
    return bool(_WORKSPACE_OWN.fullmatch(name))


def is_clutter(name: str) -> bool:
    hidden = name.startswith((".", "~$")) and name not in (".", "..")
    return hidden or name.lower() in _CLUTTER


def _new_file(folder: Path) -> Path:
    return folder / uuid.uuid4().hex


def _printable(path: Path) -> str:
    """A name saved by an older Windows may be no UTF-8, and a database takes nothing else."""
    raw = os.fsencode(path)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
