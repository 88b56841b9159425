"""`lastro backfill`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.dates import By, DateName, FirstDay, LastDay, days_of
from lastro.cli.options import ActingAs, AsJson, actor_named, open_workspace
from lastro.cli.output import print_json, print_table, progress, say, warn

if TYPE_CHECKING:
    from lastro.closing.backfill import Backfill

_MAX_FIGURES = 200
_CHANGE = ["figure", "before", "after"]


def backfill(
    context: typer.Context,
    first: FirstDay,
    last: LastDay,
    by: By = DateName.SETTLEMENT,
    apply: Annotated[bool, typer.Option("--apply", help="Publish what is shown.")] = False,
    acting_as: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Recompute some days from the originals, and compare."""
    from lastro.closing import backfill as backfilling

    days, actor = days_of(by, first, last), actor_named(acting_as) if apply else None
    with progress() as show:
        workspace = open_workspace(context)
        found = backfilling.backfill(workspace, days, apply_as=actor, on_progress=show)
    is_refused = found.status == "refused"
    if as_json:
        print_json(asdict(found) | ({"error": found.obstacle} if is_refused else {}))
    else:
        _show(found)
    if is_refused:
        warn(f"Error: nothing was published, since {found.obstacle}")
        raise typer.Exit(1)
    if found.obstacle:
        warn(f"Warning: --apply would be refused, since {found.obstacle}")


def _show(found: "Backfill") -> None:
    say(f"Recomputed from the originals: {found.days.described()}.")
    for cause in found.causes:
        say(f"  {cause}")
    if found.status == "unchanged":
        say(f"Nothing changes: publication {found.publication} stands.")
        return
    figures = [row | change for row in found.rows for change in row["changes"]]
    columns = ["provider", "settlement_batch", "partner", "currency", *_CHANGE]
    print_table(figures[:_MAX_FIGURES], columns, title="\nRows of the reconciliation")
    if len(figures) > _MAX_FIGURES:
        say(f"... and {len(figures) - _MAX_FIGURES:,} more: --json gives them all.")
    print_table(found.totals, ["currency", *_CHANGE], title="\nTotals of the slice")
    if found.status == "published":
        say(f"\nPublication {found.publication}: nothing changed outside the slice.")
    elif not found.obstacle:
        say("\nNothing was written. --apply publishes it.")
