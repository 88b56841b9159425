"""Keeping a workspace from the machine's other users.

Only what is at its top is closed, since nothing can be reached past a closed folder.
"""

import os
import re
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from lastro.store.files import is_draft

_OWN = re.compile(
    r"lastro\.(toml|id)|lastro\.db(-\w+)?|\.lastro"
    r"|attachments|closings|drafts|landing|lake|ledger|registry"
)


def is_workspaces_own(name: str) -> bool:
    """Whether Lastro keeps something under this name, at the top of a workspace."""
    return bool(_OWN.fullmatch(name))


def make_private_folder(folder: Path) -> None:
    """One that is already there is closed only if it holds nothing but Lastro's."""
    folder.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
    _close_unless_shared(folder)


def close_workspace(root: Path, *, folders: Iterable[str], spared: Collection[str]) -> None:
    """Close what Lastro keeps in `root`, but for the `spared` names.

    In a root that stays open, the `folders` are made at once: made later, they would be open.
    """
    if os.name == "nt" or not root.stat().st_mode & stat.S_IWUSR:
        return  # Windows has no such bits, and a read-only copy is left as it was handed over.
    _close_unless_shared(root)
    owners = {path.stat().st_uid for path in (root, root / "lastro.toml")}
    if root.stat().st_mode & stat.S_IRWXO and os.geteuid() in owners:
        for name in folders:
            with suppress(OSError):
                (root / name).mkdir()
    with suppress(PermissionError):  # Another user may be let through a folder, and not list it.
        for path in root.iterdir():
            if is_workspaces_own(path.name) and path.name not in spared:
                _close(path)


def _close_unless_shared(root: Path) -> None:
    """It may be a home folder, or hold an inbox that others write to."""
    with suppress(PermissionError):
        if all(is_workspaces_own(path.name) or is_draft(path.name) for path in root.iterdir()):
            _close(root)


def _close(path: Path) -> None:
    """A group keeps what it was given on purpose: to write, or to read what others cannot."""
    with suppress(OSError):  # Some disks keep no permissions, and SQLite's files come and go.
        found = path.stat()
        if os.name != "nt" and found.st_mode & stat.S_IRWXO and found.st_uid == os.geteuid():
            taken = stat.S_IRWXO | (0 if found.st_mode & stat.S_IWGRP else stat.S_IRWXG)
            path.chmod(stat.S_IMODE(found.st_mode) & ~taken)
