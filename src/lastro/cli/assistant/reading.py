"""A reader for a command that shows what the dashboard would."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lastro.evidence.scoped.reader import Reader
    from lastro.registry.audit import Actor
    from lastro.store.workspace import Workspace


def owners_reader(
    workspace: "Workspace", actor: "Actor | None" = None
) -> AbstractContextManager["Reader"]:
    """A command that only reads needs no name."""
    from lastro.evidence.scoped.shelf import open_reader
    from lastro.registry.access import Asker
    from lastro.registry.audit import Actor

    return open_reader(workspace, Asker.owner(actor or Actor("")))
