"""Where a load's records wait for a run, and the Bronze table that they go to."""

from pathlib import Path

from lastro.formats.records import COMPOSITIONS, EVENTS, INVOICES, LINKS, ORDERS, STATEMENT
from lastro.pipeline.catalog import code_version
from lastro.pipeline.loads import Load
from lastro.store.files import write_file
from lastro.store.workspace import Workspace

BRONZE = {
    EVENTS: "bronze.provider_events",
    STATEMENT: "bronze.bank_statements",
    INVOICES: "bronze.invoices",
    ORDERS: "bronze.orders",
    LINKS: "bronze.links",
    COMPOSITIONS: "bronze.compositions",
}
_STAMP = "code_version"


def staging_folder(workspace: Workspace, load: Load) -> Path:
    return workspace.scratch / "staged" / load.batch_id


def mark_as_whole(folder: Path) -> None:
    write_file(folder / _STAMP, _stamp(folder).encode())


def staged_files(folder: Path) -> list[Path] | None:
    """What was staged there, unless it is incomplete or other code wrote it."""
    is_whole = (folder / _STAMP).exists() and (folder / _STAMP).read_text() == _stamp(folder)
    return sorted(folder.glob("*.parquet")) if is_whole else None


def _stamp(folder: Path) -> str:
    return f"{code_version()} {len(list(folder.glob('*.parquet')))}"
