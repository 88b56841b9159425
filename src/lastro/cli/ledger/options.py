"""Options that the ledger's commands share, and opening the ledger of the workspace."""

from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.options import open_workspace, parser_of

if TYPE_CHECKING:
    from lastro.ledger import Ledger


@parser_of
def parse_period(text: str) -> str:
    from lastro.formats import ledger_setup

    return ledger_setup.parse_period(text)


Fund = Annotated[
    str,
    typer.Option(
        "--fund", metavar="FUND", help="A fund such as 003AA, or its company such as 0001/0001."
    ),
]
ImportId = Annotated[
    str, typer.Argument(metavar="IMPORT_ID", help="As `lastro ledger imports` shows it.")
]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the audit trail.")]


def open_ledger(context: typer.Context) -> "Ledger":
    from lastro.ledger import Ledger

    workspace = open_workspace(context)
    workspace.refuse_an_empty_database()
    return Ledger.of(workspace)
