"""`lastro loads`: the files received, and taking a wrong one back."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.dry_runs import IsDryRun, show_effects
from lastro.cli.options import (
    ActingAs,
    AsJson,
    Reason,
    actor_named,
    command_group,
    open_workspace,
)
from lastro.cli.output import print_json, print_table, progress, say

if TYPE_CHECKING:
    from lastro.pipeline.loads import Load
    from lastro.store.workspace import Workspace

app = command_group("List the files received, withdraw a wrong one, or restore it.")

Ids = Annotated[list[str], typer.Argument(metavar="ID", help="Such as L000003.")]
_Change = Callable[["Workspace"], list["Load"]]


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List every file received, with its id."""
    from lastro.evidence.reports import report

    rows = report(open_workspace(context), "loads").rows
    if as_json:
        print_json(rows)
    else:
        print_table(rows, ["batch_id", "received_as", "source", "status", "received", "detail"])


@app.command()
def withdraw(
    context: typer.Context,
    ids: Ids,
    reason: Reason,
    user: ActingAs = None,
    is_dry_run: IsDryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take files out of the figures, and run. Their originals stay."""
    from lastro.closing.handing_over import withdraw_loads

    change = partial(withdraw_loads, actor=actor_named(user), ids=ids, reason=reason)
    (_try if is_dry_run else _publish)(open_workspace(context), change, as_json)


@app.command()
def restore(
    context: typer.Context,
    ids: Ids,
    reason: Reason,
    user: ActingAs = None,
    is_dry_run: IsDryRun = False,
    as_json: AsJson = False,
) -> None:
    """Put withdrawn files back, and run."""
    from lastro.pipeline.withdrawing import restore_loads

    change = partial(restore_loads, actor=actor_named(user), ids=ids, reason=reason)
    (_try if is_dry_run else _publish)(open_workspace(context), change, as_json)


def _try(workspace: "Workspace", change: _Change, as_json: bool) -> None:
    from lastro.closing.dry_run import dry_run

    with progress() as show:
        tried = dry_run(workspace, change, on_progress=show)
    if not as_json:
        for load in tried.outcome:
            state = "withdrawn" if load.is_withdrawn else "restored"
            say(f"{load.batch_id} would be {state}: {load.received_as}")
    show_effects(tried.effects, as_json, loads=[load.batch_id for load in tried.outcome])


def _publish(workspace: "Workspace", change: _Change, as_json: bool) -> None:
    from lastro.evidence.reports import report
    from lastro.pipeline.runner import run

    loads = change(workspace)
    if not as_json:  # Before the run, since it stands even if that fails.
        for load in loads:
            state = "is withdrawn" if load.is_withdrawn else "is restored"
            say(f"{load.batch_id} {state}: {load.received_as}")
    with progress() as show:
        result = run(workspace, on_progress=show)
    named = {load.batch_id for load in loads}
    if as_json:
        rows = [row for row in report(workspace, "loads").rows if row["batch_id"] in named]
        print_json({"publication": result.publication, "loads": rows})
        return
    say(f"Publication {result.publication} has the figures.")
    if pending := sum(row["state"] == "open" for row in report(workspace, "adjustments").rows):
        say(f"Closed months have {pending:,} adjustment(s): see `lastro report adjustments`")
