"""Options that the ledger's commands share, and opening the ledger of the workspace."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.options import open_workspace, parser_of

if TYPE_CHECKING:
    from lastro.ledger import Ledger
    from lastro.registry.audit import Actor


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date such as 2026-05-04") from None


def parse_month(text: str) -> str:
    from lastro.formats.ledger_setup import parse_period

    return parser_of(parse_period)(text)


Fund = Annotated[
    str,
    typer.Option(
        "--fund", metavar="FUND", help="A fund such as 003AA, or its company such as 0001/0001."
    ),
]
First = Annotated[
    date | None, typer.Option("--from", parser=parse_day, metavar="DATE", help="The first day.")
]
Last = Annotated[
    date | None, typer.Option("--to", parser=parse_day, metavar="DATE", help="The last day.")
]
ImportId = Annotated[str, typer.Argument(metavar="IMPORT_ID")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the audit trail.")]


def open_ledger(context: typer.Context) -> "Ledger":
    from lastro.ledger import Ledger

    return Ledger.of(open_workspace(context))


def actor_named(name: str | None) -> "Actor":
    from lastro.registry.audit import Actor

    return Actor.declared(name)
