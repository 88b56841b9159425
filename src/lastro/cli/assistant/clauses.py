"""`lastro assistant clauses`: from a contract's document to a draft version."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from lastro.cli.assistant.reading import owners_reader
from lastro.cli.options import ActingAs, AsJson, actor_named, command_group, open_workspace
from lastro.cli.output import display, print_json, print_table, progress, say, warn
from lastro.core.errors import NotFoundError

app = command_group("Read a contract's clauses, and draft a version.")


@app.command()
def read(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A PDF or a text file.")],
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Keep a document, and show each term with its passage."""
    from lastro.assistant.clauses.drafting import settled
    from lastro.assistant.clauses.reading import read_contract
    from lastro.assistant.clauses.settling import Supplied
    from lastro.evidence.scoped.suggested import registered
    from lastro.formats.limits import CONTRACT_BYTES

    workspace = open_workspace(context)
    with file.open("rb") as opened:
        document = opened.read(CONTRACT_BYTES.most + 1)
    with owners_reader(workspace, actor_named(user)) as reader, progress() as on_progress:
        partners, _ = registered(reader)
        number = read_contract(workspace, reader.asker, document, str(file), partners, on_progress)
        reading = settled(reader, number, Supplied())
    _show(reading, as_json)


@app.command()
def draft(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="READING", help="The reading's number.")],
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="TERM=VALUE", help="Supply a term. It is marked as yours."),
    ] = None,
    usual: Annotated[
        bool, typer.Option("--usual", help="Take the usual value of each term not found.")
    ] = False,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Draft a version from a reading. Someone else approves it."""
    from lastro.assistant.clauses.drafting import draft_version, settled
    from lastro.assistant.clauses.settling import Supplied

    pairs = [each.partition("=") for each in values or ()]
    given = {term: value for term, _, value in pairs if value.strip()}
    if len(given) < len(pairs):
        raise typer.BadParameter("give each term once, as TERM=VALUE", param_hint="--set")
    workspace, supplied = open_workspace(context), Supplied(given, usual)
    with owners_reader(workspace, actor_named(user)) as reader:
        reading = settled(reader, number, supplied)
        if not as_json:
            _show_open([asdict(term) for term in reading["terms"]])
        version = draft_version(workspace, reader, number, supplied)
    if as_json:
        print_json({"version": version, "terms": [asdict(term) for term in reading["terms"]]})
    else:
        say(f"Drafted {version}. Someone else checks it, and approves it:")
        say(f"  lastro assistant clauses show {version}")
        say(f"  lastro contracts approve {version} --as NAME")


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="READING|VERSION", help="Such as 1, or K1-v2.")],
    as_json: AsJson = False,
) -> None:
    """Show a reading again, or a version's terms beside their passages."""
    from lastro.assistant.clauses.drafting import settled
    from lastro.assistant.clauses.settling import Supplied
    from lastro.evidence.scoped.suggested import citations

    with owners_reader(open_workspace(context)) as reader:
        if name.isdecimal():
            _show(settled(reader, int(name[:20]), Supplied()), as_json)
        elif not (cited := citations(reader, name)):
            raise NotFoundError(f"there is no version {name} that was drafted from a document")
        elif as_json:
            print_json(cited)
        else:
            _show_terms(cited["reading"], cited["terms"])


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the readings, and the versions drafted from each."""
    from lastro.evidence.scoped.suggested import readings

    with owners_reader(open_workspace(context)) as reader:
        rows = readings(reader)
    if as_json:
        print_json(rows)
        return
    shown = [row | {"versions": ", ".join(v["id"] for v in row["versions"])} for row in rows]
    print_table(shown, ["id", "at", "actor", "name", "versions"])


def _show(reading: dict[str, Any], as_json: bool) -> None:
    terms = [asdict(term) for term in reading["terms"]]
    if as_json:
        print_json(reading | {"terms": terms})
        return
    _show_terms(reading, terms)
    say()
    _show_open(terms)
    say(f"Next: lastro assistant clauses draft {reading['id']} --set id=ID [--set …] [--usual]")


def _show_terms(reading: dict[str, Any], terms: list[dict[str, Any]]) -> None:
    how = f"with {reading['model']}" if reading["read_by"][1:] else "rule-based, with no model"
    say(f"Reading {reading['id']} of {reading['name']} ({how}), kept as {reading['file']}\n")
    for warning in reading["warnings"]:
        warn(f"Warning: {warning}")
    for term in terms:
        state = ", ".join(filter(None, [term["state"].replace("_", " "), term["detail"]]))
        say(f"{term['key']}: {display(term['value'])} ({state})")
        for each in term["passages"]:
            says = each["value"] if each["value"] != term["value"] else None
            notes = filter(
                None, [each["place"], says, each["reason"], each["by"] and f"by {each['by']}"]
            )
            say(f'    {", ".join(notes)}: "{each["quote"]}"')
    if reading["unused"]:
        say("\nFigures that no term took")
    for each in reading["unused"]:
        say(f'    {each["place"]}: "{each["quote"]}"')
    if reading["dropped"]:
        say("\nDropped from the model's answer")
    for each in reading["dropped"]:
        say(f"    {each['term']} = {each['value']}: {each['reason']}")


def _show_open(terms: list[dict[str, Any]]) -> None:
    from lastro.assistant.clauses.terms import TERMS

    if still_open := [term for term in terms if term["value"] is None]:
        say("Yours to supply")
    for each in still_open:
        term = TERMS[each["key"].partition(":")[0]]
        hints = [each["detail"], term.meaning, "/".join(term.choices)]
        hints.append(f"--usual gives {term.usual}" if term.usual and not each["passages"] else None)
        say(f"    --set {each['key']}=…  {'; '.join(filter(None, hints))}")
