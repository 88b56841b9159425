"""`lastro cases`: differences, conflicts and quarantined records, and what is decided of them."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lastro.cli.dates import parse_month
from lastro.cli.explain import show_explanation
from lastro.cli.matching import publish_decision
from lastro.cli.options import (
    ActingAs,
    AsJson,
    Reason,
    actor_named,
    command_group,
    open_workspace,
)
from lastro.cli.output import print_fields, print_json, print_table, say
from lastro.cli.reports import show_rows

if TYPE_CHECKING:
    from lastro.closing.deciding import Ruling

app = command_group("Own and decide differences, conflicts and quarantined records.")

Case = Annotated[str, typer.Argument(metavar="ID", help="As `lastro cases list` shows it.")]
Cases = Annotated[
    list[str], typer.Argument(metavar="ID", help="Cases, or groups of `lastro cases groups`.")
]
_NO_DECISION_NEEDED = {
    "schema_pending": "To let the schema_pending records count: lastro schemas approve --all",
    "quarantined_record": "For a quarantined_record difference, start with the records that its "
    "case names: lastro cases show ID",
    "unmatched": "To find the credits of the unmatched rows: lastro report suggestions",
}
_FIELDS = """state cause owner date provider settlement_batch partner currency amount detail
    source_file source_record_id explained_by related leads reason decided_by"""


@app.command("list")
def list_(
    context: typer.Context,
    every: Annotated[bool, typer.Option("--all", help="Also the closed ones.")] = False,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only this owner's.")] = None,
    group: Annotated[str | None, typer.Option(metavar="ID", help="Only this group's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the cases."""
    from lastro.evidence.reports import report

    workspace = open_workspace(context)
    names = ["cases", "closed-cases"] if every else ["cases"]
    rows = [row for name in names for row in report(workspace, name).rows]
    rows = [r for r in rows if owner in (None, r["owner"]) and group in (None, r["group"])]
    if as_json:
        print_json(rows)
    else:
        show_rows("cases", rows)
        causes = {row["cause"] for row in rows if row["state"] == "open"}
        for cause in sorted(causes & set(_NO_DECISION_NEEDED)):
            say(_NO_DECISION_NEEDED[cause])
        if causes - set(_NO_DECISION_NEEDED):
            say("Next: lastro cases show ID, then accept, dispute or carry it, with --reason")


@app.command()
def groups(context: typer.Context, as_json: AsJson = False) -> None:
    """List the causes. A group's id decides its cases together."""
    from lastro.evidence.reports import report

    rows = report(open_workspace(context), "case-groups").rows
    if as_json:
        print_json(rows)
    else:
        show_rows("case-groups", rows)


@app.command()
def show(context: typer.Context, case_id: Case, as_json: AsJson = False) -> None:
    """Show a case, with its history and its evidence."""
    from lastro.evidence.case_file import case_file

    case = case_file(open_workspace(context), case_id)
    if as_json:
        print_json(case)
        return
    say(f"Case {case['case_id']}, in the group {case['group']}")
    shown = case | {"date": case["line_date"] or case["date"]}
    print_fields({name: shown[name] for name in _FIELDS.split() if shown[name] not in (None, [])})
    if shown["date"] != case["date"]:
        say(
            f"The case counts from {case['date']}, the day of the first payment that this line may "
            "have undone, so that no month closes with that payment in doubt."
        )
    print_table(case["history"], ["at", "action", "by", "text"], title="\nHistory")
    if case["explanation"]:
        say()
        show_explanation(case["explanation"])
    if case["could_undo"] is not None:
        if lines := case["could_undo"]:
            print_table(lines, ["line", "date", "amount", "description"], title="\nIt could undo")
        say(f"\nName its line: lastro match reverse {case['case_id']} --undoes LINE --reason TEXT")
        say(f"If it undoes none: lastro match unreverse {case['case_id']} --reason TEXT")
        say("If its line is in a statement that was never sent, ingest that.")


def _add_ruling(ruling: "Ruling", done: str, summary: str) -> None:
    @app.command(ruling, help=summary)
    def command(
        context: typer.Context,
        ids: Cases,
        reason: Reason,
        user: ActingAs = None,
        as_json: AsJson = False,
    ) -> None:
        from lastro.closing.deciding import decide

        decided = decide(open_workspace(context), actor_named(user), ruling, ids, reason)
        _show(done, decided, as_json)


_add_ruling("accept", "Accepted", "Accept a difference, or that a record or a credit stays out.")
_add_ruling("dispute", "Disputed", "Record that a case is being contested. Its month may close.")
_add_ruling("reopen", "Reopened", "Take back the last decision.")


@app.command()
def carry(
    context: typer.Context,
    ids: Cases,
    reason: Reason,
    to: Annotated[
        date | None,
        typer.Option(metavar="YYYY-MM", parser=parse_month, help="Default: the next month."),
    ] = None,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Put cases off. They must be decided again before that month closes."""
    from lastro.closing.deciding import decide

    workspace, actor = open_workspace(context), actor_named(user)
    _show("Carried", decide(workspace, actor, "carry", ids, reason, carry_to=to), as_json)


@app.command()
def pick(
    context: typer.Context,
    case_id: Case,
    reason: Reason,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Make this record the winner of its conflict."""
    from lastro.closing.deciding import pick_winner

    workspace = open_workspace(context)
    [winner] = pick_winner(workspace, actor_named(user), case_id, reason)
    publish_decision(workspace, f"Picked {winner}", as_json)


@app.command()
def assign(
    context: typer.Context,
    ids: Cases,
    to: Annotated[str, typer.Option(metavar="OWNER", help="A team or a person.")],
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Give cases an owner."""
    from lastro.closing import deciding

    _show("Assigned", deciding.assign(open_workspace(context), actor_named(user), ids, to), as_json)


@app.command()
def note(
    context: typer.Context,
    case_id: Case,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The note, in quotes.")],
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Add a note to a case."""
    from lastro.closing.deciding import add_note

    noted = add_note(open_workspace(context), actor_named(user), case_id, text)
    _show("Added a note to", noted, as_json)


@app.command()
def attach(
    context: typer.Context,
    case_id: Case,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Such as the provider's reply.")],
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Keep a file with a case."""
    from lastro.closing import deciding

    kept = deciding.attach(open_workspace(context), actor_named(user), case_id, file)
    _show("Attached the file to", kept, as_json)


def _show(done: str, ids: list[str], as_json: bool) -> None:
    if as_json:
        print_json({"cases": ids})
    else:
        say(f"{done} {', '.join(ids) if len(ids) <= 10 else f'{len(ids):,} cases'}.")
