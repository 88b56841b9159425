"""Going back to the landed originals."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lastro.core.errors import InvariantError
from lastro.formats.records import Reading
from lastro.lake.engine import Engine
from lastro.pipeline.loads import Load
from lastro.store.files import damage_to
from lastro.store.workspace import Workspace


@contextmanager
def original_reading(workspace: Workspace, load: Load) -> Iterator[Reading]:
    # Few runs need the readers, and importing them takes a tenth of a small one.
    from lastro.formats.recognition import recognise

    name = str(load.source_file)
    with workspace.files.borrowed(name) as path:
        if damage := damage_to(path, load.sha256):
            raise InvariantError(f"the original {name} {damage}. Restore it from a backup")
        yield recognise(path, name, load.options.for_reading())


def read_again(engine: Engine, workspace: Workspace, load: Load, folder: Path) -> list[Path]:
    from lastro.pipeline.staging import stage

    with original_reading(workspace, load) as reading:
        return stage(engine, load, reading, folder).files


def intact_path(workspace: Workspace, key: str, sha256: str | None, noun: str = "original") -> Path:
    """Where the file can be read, once it has been checked against its hash."""
    if damage := workspace.files.damage_to(key, sha256):
        raise InvariantError(f"the {noun} {key} {damage}. Restore it from a backup")
    return workspace.files.paths([key])[0]
