"""Going back to the landed originals."""

from pathlib import Path

from lastro.core.errors import InvariantError
from lastro.lake.engine import Engine
from lastro.pipeline.loads import Load
from lastro.store.files import sha256_of
from lastro.store.workspace import Workspace


def damage_to(path: Path, sha256: str | None) -> str | None:
    if not path.is_file():
        return "is missing"
    return None if sha256_of(path) == sha256 else "has changed: its SHA-256 is not the one recorded"


def read_again(engine: Engine, workspace: Workspace, load: Load, folder: Path) -> list[Path]:
    # Few runs need the readers, and importing them takes a tenth of a small one.
    from lastro.formats.recognition import recognise
    from lastro.pipeline.staging import stage

    path = workspace.root / str(load.source_file)
    if damage := damage_to(path, load.sha256):
        raise InvariantError(f"the original {load.source_file} {damage}. Restore it from a backup")
    reading = recognise(path, str(load.source_file), load.options.for_reading())
    return stage(engine, load, reading, folder).files
