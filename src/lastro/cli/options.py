"""Options that many commands share, and opening the workspace that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lastro.store.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
ActingAs = Annotated[
    str | None,
    typer.Option("--as", metavar="USER", help="Who is acting. Default: the system user."),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write a .csv or .xlsx file."),
]


def command_group(summary: str) -> typer.Typer:
    # Rich's help pages would double the time that `--help` takes.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def open_workspace(context: typer.Context) -> "Workspace":
    """The workspace that `-w` names. It is closed when the command ends."""
    from lastro.store.workspace import Workspace

    return context.with_resource(Workspace.open(context.obj))
