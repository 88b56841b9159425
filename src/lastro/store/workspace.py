"""A workspace: a folder with `lastro.toml`, and everything that Lastro keeps under it."""

import os
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self

from lastro.core.errors import RefusedError
from lastro.formats.text import read_bytes
from lastro.store.database import Database
from lastro.store.files import write_file
from lastro.store.settings import TEMPLATE, Settings, parse_settings

SETTINGS_FILE = "lastro.toml"


def read_settings(root: Path | str) -> Settings:
    """Those of the workspace in `root`, without opening its database."""
    file = Path(root) / SETTINGS_FILE
    if not file.is_file():
        raise RefusedError(
            f"{Path(root).resolve()} is not a workspace: it has no {SETTINGS_FILE}. "
            "Name one with `lastro -w DIR`, or make one with `lastro init DIR`"
        )
    return parse_settings(read_bytes(file), str(file))


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    database: Database

    @classmethod
    def create(cls, root: Path | str) -> Self:
        """Make an empty workspace. Refuses a folder that already is one."""
        file = Path(root) / SETTINGS_FILE
        if file.exists():
            raise RefusedError(f"{root} is already a workspace")
        write_file(file, TEMPLATE.encode())
        return cls.open(root)

    @classmethod
    def open(cls, root: Path | str) -> Self:
        settings = read_settings(root)
        folder = Path(root).resolve()
        url = os.environ.get("LASTRO_DATABASE_URL") or settings.database
        return cls(folder, settings, Database.open(url or folder / "lastro.db"))

    @property
    def scratch(self) -> Path:
        """Work in progress. Nothing here is needed to rebuild a figure."""
        return self.root / ".lastro"

    def today(self) -> date:
        return datetime.now(UTC).astimezone(self.settings.timezone).date()

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
