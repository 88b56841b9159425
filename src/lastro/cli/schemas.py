"""`lastro schemas`: changes in the fields that a source sends."""

from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.options import (
    ActingAs,
    All,
    AsJson,
    actor_named,
    chosen,
    command_group,
    open_workspace,
)
from lastro.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from lastro.pipeline.schemas import Schema

app = command_group("Review and approve changes in the fields that a source sends.")


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the schemas of every source."""
    from lastro.pipeline.schemas import stored_schemas

    with open_workspace(context).database.read() as connection:
        rows = [
            _row(schema, "pending" if schema.is_pending else "approved")
            for schema in sorted(stored_schemas(connection), key=lambda schema: schema.source)
        ]
    if as_json:
        print_json(rows)
    else:
        print_table(rows, ["source", "version", "status", "change", "approver"])


@app.command()
def approve(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", help="As `lastro schemas list` shows it."),
    ] = None,
    every: All = False,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Release the loads that are held for a change of schema."""
    from lastro.pipeline.schemas import approve_schemas

    names, approver = chosen(sources, every), actor_named(user)
    approved = approve_schemas(open_workspace(context), approver, names)
    if as_json:
        print_json([_row(schema, "approved") | {"approver": approver.name} for schema in approved])
        return
    for schema in approved:
        say(f"Approved version {schema.version} of {schema.source}: {schema.change}")
    say("Next: lastro run" if approved else "No schema awaits approval.")


def _row(schema: "Schema", status: str) -> dict[str, object]:
    return {
        "source": schema.source,
        "version": schema.version,
        "status": status,
        "change": schema.change,
        "columns": schema.shape.columns,
        "unknown_fields": schema.shape.unknown_fields,
        "approver": schema.approver,
    }
