"""What every ledger function works on: a database, a place for files, and a clock."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self
from zoneinfo import ZoneInfo

from lastro.store.database import Database
from lastro.store.objects import ObjectStore, open_store
from lastro.store.workspace import Workspace

REPORTS_FOLDER = "imported/reports"


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Ledger:
    """`root` holds the originals, the reports and the shared CT32.LD."""

    database: Database
    root: ObjectStore
    timezone: ZoneInfo
    reports_folder: str = REPORTS_FOLDER
    clock: Callable[[], datetime] = _now

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """A workspace's ledger, under `ledger/` unless LASTRO_LEDGER_ROOT names another place."""
        root = open_store(os.environ.get("LASTRO_LEDGER_ROOT") or workspace.root / "ledger")
        return cls(workspace.database, root, workspace.settings.timezone, chosen_reports_folder())

    def timestamp(self) -> str:
        """Now, as the reports write it."""
        return f"{self.clock().astimezone(self.timezone):%Y-%m-%d %H:%M:%S}"


def chosen_reports_folder() -> str:
    return os.environ.get("AWS_S3_REPORTS_FOLDER", "").strip("/ ") or REPORTS_FOLDER
