"""Asking the assistant, from the terminal or over MCP, and judging its answers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lastro.cli.options import ActingAs, AsJson, actor_named, open_workspace
from lastro.cli.output import display, print_json, print_table, progress, say, warn
from lastro.core.errors import RefusedError

if TYPE_CHECKING:
    from lastro.evidence.scoped.reader import Reader
    from lastro.registry.access import Asker
    from lastro.store.workspace import Workspace

TOKEN_VARIABLE = "LASTRO_TOKEN"

Account = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="See only what this account does. Default: everything."),
]


def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In single quotes.")],
    language: Annotated[
        Literal["en", "pt"] | None, typer.Option(help="Default: the question's.")
    ] = None,
    rules_only: Annotated[bool, typer.Option("--rules", help="Consult no model.")] = False,
    account: Account = None,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Ask about the figures, in Portuguese or English."""
    from lastro.assistant import asking
    from lastro.evidence.scoped.shelf import Shelf
    from lastro.language import LANGUAGES

    workspace = open_workspace(context)
    asker = _asker(workspace, account, user)
    with Shelf(workspace) as shelf, progress() as show:
        show("Investigating")
        answer = asking.ask(shelf, asker, question, language=language, use_model=not rules_only)
    if as_json:
        print_json(answer.shown())
        return
    spoken = LANGUAGES[answer.language]
    say(answer.text)
    if answer.consulted:
        say("\n" + spoken.say("Consulted: {ids}", ids=", ".join(answer.consulted)))
    command = f"lastro assistant judge {answer.id} right|wrong --routed-to WHOM"
    say(spoken.say("To judge this answer: {command}", command=command))
    if answer.withheld and answer.withheld.detail:
        warn(f"The model {answer.model}: {answer.withheld.detail}")


def mcp(context: typer.Context) -> None:
    """Serve the assistant's tools over MCP. The token goes in LASTRO_TOKEN."""
    if not find_spec("mcp"):
        raise RefusedError("the MCP server needs its library: pip install 'lastro[mcp]'")
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        raise RefusedError(f"set {TOKEN_VARIABLE} to a token from `lastro tokens create`")
    from lastro.assistant.mcp_server import holder_of, make_server
    from lastro.evidence.scoped.shelf import Shelf

    with Shelf(open_workspace(context)) as shelf:
        holder_of(shelf, token)
        make_server(shelf, token).run()


def log(
    context: typer.Context,
    number: Annotated[
        int | None, typer.Argument(metavar="[NUMBER]", help="Show this one in full.")
    ] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, max=10**6, help="How many.")] = 20,
    account: Account = None,
    as_json: AsJson = False,
) -> None:
    """List the latest questions, with what people made of the answers."""
    from lastro.evidence.scoped.questions import logged_question, question_log

    with _reading(open_workspace(context), account, None) as reader:
        zone = reader.settings.timezone
        found = question_log(reader, 0, last) if number is None else logged_question(reader, number)
    if as_json:
        print_json(found)
        return
    entries = found["rows"] if number is None else [found]
    rows = [_summary(entry) | {"at": entry["at"].astimezone(zone)} for entry in entries]
    columns = "id at asker question answered_by route judged routed_to case_decision"
    print_table(rows, columns.split())
    if number is None and found["count"] > len(rows):
        say(f"The last {len(rows):,} of {found['count']:,}: --last shows more.")
    elif number is not None:
        answer = found["answer"]
        say(f"\n{answer['text']}\n\nConsulted: {', '.join(answer['consulted']) or 'nothing'}")
        model = f"{answer['model']} ({answer['model_version'] or 'version unknown'})"
        say(
            f"Publication {display(answer['publication'])}, "
            f"{model if answer['model'] else 'no model'}, {answer['duration_ms']:,} ms."
        )


def judge(
    context: typer.Context,
    number: Annotated[
        int, typer.Argument(metavar="NUMBER", help="The answer's number in the log.")
    ],
    verdict: Annotated[
        Literal["right", "wrong"], typer.Argument(metavar="right|wrong", help="Your verdict.")
    ],
    routed_to: Annotated[
        str | None,
        typer.Option(
            metavar="WHOM",
            help="Where you sent the matter: provider, bank, finance, contracts, integrations, "
            "nobody, or one of the settings' owners.",
        ),
    ] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Kept with the verdict.")] = None,
    account: Account = None,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Say whether an answer was right, and where you sent the matter."""
    from lastro.assistant import judging

    workspace, is_right = open_workspace(context), verdict == "right"
    with _reading(workspace, account, user) as reader:
        entry = judging.judge(
            workspace, reader, number, is_right=is_right, routed_to=routed_to, note=note
        )
    if as_json:
        print_json(entry)
    else:
        say(
            f"Answer {number} is judged {verdict}{f', routed to {routed_to}' if routed_to else ''}."
        )


def report(context: typer.Context, as_json: AsJson = False) -> None:
    """Show how long triage takes, and how good the routing is."""
    from lastro.evidence.scoped.questions import triage_report

    with _reading(open_workspace(context), None, None) as reader:
        found = triage_report(reader)
    if as_json:
        print_json(found)
        return
    sides = {side.pop("answered_by"): side for side in found["measures"]}
    rows = [
        {"measure": name.replace("_", " ")} | {side: sides[side][name] for side in sides}
        for name in sides["all"]
    ]
    print_table(rows, ["measure", *sides])
    say("Times are medians, from the question. A dash is unknown: there is nothing to measure yet.")
    if found["withheld_for"]:
        print_table(found["withheld_for"], ["reason", "count"], title="\nWithheld for")


def _asker(workspace: "Workspace", account: str | None, user: str | None) -> "Asker":
    from dataclasses import replace

    from lastro.registry.access import Asker
    from lastro.registry.accounts import need_account

    if account is None:
        return Asker.owner(actor_named(user))
    if user is not None:
        raise typer.BadParameter("give either --account or --as")
    with workspace.database.read() as connection:
        found = need_account(connection, account)
    if not found.is_active:
        raise RefusedError(f"the account {found.name} is disabled")
    return replace(found.asker(), actor=actor_named(found.name))


@contextmanager
def _reading(workspace: "Workspace", account: str | None, user: str | None) -> Iterator["Reader"]:
    from lastro.evidence.scoped.shelf import open_reader

    with open_reader(workspace, _asker(workspace, account, user)) as reader:
        yield reader


def _summary(entry: dict[str, Any]) -> dict[str, object]:
    judgement, decision = entry["judgement"], entry["decision"]
    return entry | {
        "question": entry["answer"]["question"],
        "answered_by": entry["answered_by"] + " (model withheld)" * bool(entry["withheld_for"]),
        "judged": judgement and ("right" if judgement["is_right"] else "wrong"),
        "routed_to": judgement and judgement["routed_to"],
        "case_decision": decision and f"{decision['action']} by {decision['actor']}",
    }
