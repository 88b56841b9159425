"""`lastro close`, `lastro reopen` and `lastro post`."""

from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.dates import parse_month
from lastro.cli.ledger.output import ways_out
from lastro.cli.options import ActingAs, AsJson, Reason, actor_named, open_workspace
from lastro.cli.output import print_json, print_table, progress, say, warn
from lastro.core.errors import RefusedError

if TYPE_CHECKING:
    from lastro.closing.months import CloseResult

_ADVICE = {
    "source": "Ingest the rest of a source. If it has no more to send, say so with --vouch SOURCE.",
    "awaiting_statement": "A statement must cover the due date and the next business day.",
    "case": "Decide a case with `lastro cases accept|dispute|carry ID --reason TEXT`.",
}


Month = Annotated[
    date, typer.Argument(metavar="YYYY-MM", parser=parse_month, help="Such as 2026-10.")
]


def close(
    context: typer.Context,
    month: Month,
    check: Annotated[
        bool, typer.Option("--check", help="List what is in the way, and close nothing.")
    ] = False,
    vouch: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="A source that has no more for the month."),
    ] = None,
    acting_as: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Run, then freeze a month and write its closing pack."""
    from lastro.closing import months

    workspace, actor = open_workspace(context), actor_named(acting_as)
    with progress() as show:
        result = months.close(
            workspace, month, actor, check=check, vouched=vouch or (), on_progress=show
        )
    refusal = f"{result.month} cannot be closed: {len(result.blockers):,} thing(s) are in the way"
    if as_json:
        print_json(asdict(result) | ({"error": refusal} if result.blockers else {}))
    else:
        _show_close(result)
    for warning in result.warnings:
        warn(f"Warning: {warning}")
    if result.blockers:
        warn(f"Error: {refusal}")
        raise typer.Exit(1)


def _show_close(result: "CloseResult") -> None:
    content = f"{result.rows:,} row(s) and {result.adjustments:,} adjustment(s)"
    for blocker in result.blockers:
        amount = f"{blocker.currency or ''} {blocker.amount:,f}" if blocker.amount else ""
        notes = ", ".join(filter(None, (amount.strip(), blocker.owner)))
        say(f"- {blocker.detail}" + (f" ({notes})" if notes else ""))
    for kind in dict.fromkeys(blocker.kind for blocker in result.blockers):
        if kind in _ADVICE:
            say(_ADVICE[kind])
    if result.status == "ready":
        say(f"{result.month} can be closed, with {content}.")
    elif result.status == "closed":
        say(f"Closed {result.month} on publication {result.publication}, with {content}.")
        say(f"Its pack is in {result.pack}. Next: lastro post {result.month}")


def reopen(
    context: typer.Context,
    month: Month,
    reason: Reason,
    acting_as: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Open the last closed month again."""
    from lastro.closing import months

    was = months.reopen(open_workspace(context), month, actor_named(acting_as), reason)
    name = month.isoformat()[:7]
    if as_json:
        print_json({"month": name, "status": "reopened", "pack": was.pack})
    else:
        say(f"Reopened {name}. Its pack stays in {was.pack}.")
        say("What was posted stays in the books: close and post again to book the change.")


def post(
    context: typer.Context,
    month: Month,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be booked, and write nothing.")
    ] = False,
    acting_as: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Book a closed month in the ledger."""
    from lastro.closing import posting

    workspace, actor = open_workspace(context), actor_named(acting_as)
    try:
        result = posting.post(workspace, month, actor, dry_run=dry_run)
    except RefusedError as error:
        raise RefusedError("\n".join([str(error), *ways_out(str(error))])) from error
    if as_json:
        print_json(asdict(result))
    elif result.status == "unchanged":
        say(f"Nothing to post: the books already hold all that {result.month} calls for.")
    else:
        for file in result.files:
            done = "Would import" if dry_run else "Imported"
            say(f"{done} {file.file_name}: {file.entries:,} line(s), company {file.company}")
        say()
        rows = [asdict(account) for account in result.accounts]
        print_table(rows, ["company", "account", "name", "change"], title="Debits less credits")
        if result.files and not dry_run:
            company = result.files[0].company
            say(f"Next: lastro ledger balances --fund {company} --date {month:%Y-%m}")
    for warning in result.warnings:
        warn(f"Warning: {warning}")
