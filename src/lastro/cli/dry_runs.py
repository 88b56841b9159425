"""`--dry-run`: showing what a command would move."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from lastro.closing.dry_run import Effects

IsDryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would move, and store nothing.")
]

_QUARANTINE = ["reason", "records", "currency", "amount", "first_day", "last_day"]


def show_effects(effects: "Effects", as_json: bool, **subject: object) -> None:
    """In JSON, `subject` says what was tried."""
    if as_json:
        print_json({"dry_run": True, **subject, **asdict(effects)})
        return
    months = ["month", "currency", "rows", "gross_change", "expected_change", "confirmed_change"]
    tables = {
        "Partners": (effects.figures, ["partner", "currency", "figure", "before", "after"]),
        "Entering quarantine": (effects.entering_quarantine, _QUARANTINE),
        "Leaving quarantine": (effects.leaving_quarantine, _QUARANTINE),
        "Closed months that would get an adjustment": (effects.closed_months, months),
    }
    for title, (rows, columns) in tables.items():
        print_table(rows, columns, title=f"\n{title}")
    say()
    if effects.counted_to_quarantine:
        say(f"{effects.counted_to_quarantine:,} event(s) that count today would go to quarantine.")
    if effects.await_a_run:
        say("The figures before the change include what still awaits a run.")
    say("This was a dry run: nothing was stored.")
