"""`lastro report` and `lastro explain`."""

from itertools import groupby
from typing import Annotated, Any, Literal

import typer

from lastro.cli.options import AsJson, Currency, Output, open_workspace
from lastro.cli.output import display, print_fields, print_json, print_table, say, warn, write_rows

Name = Literal[
    "summary", "partners", "reconciliation", "unmatched", "movements", "quarantine", "loads"
]

# Files and JSON get every column and row. A terminal gets what a person can take in.
_SHOWN = {
    "partners": "partner gross fees tax_withheld expected confirmed difference provision available",
    "reconciliation": """provider settlement_batch partner currency due_date expected carried_in
        payable confirmed difference status""",
    "unmatched": "partner account date currency amount description reason suggested_batch",
    "movements": "provider event_date type kind partner currency amount description",
    "quarantine": "reason owner source_file source_record_id detail",
    "loads": "batch_id received_as status received accepted duplicate rejected detail",
}
_MAX_ROWS = 2000
_MAX_EVIDENCE_OF_A_KIND = 3


def report(
    context: typer.Context,
    name: Annotated[Name, typer.Argument()],
    currency: Currency = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Show a report of the latest publication."""
    from lastro.evidence import reports

    found = reports.report(open_workspace(context), name, currency=currency)
    if output:
        write_rows(output, name, found.columns, found.rows)
    if as_json:
        print_json(found.rows[0] if name == "summary" else found.rows)
    elif name == "summary" and not output:
        show_summary(found.rows[0])
    elif not output:
        show_rows(name, found.rows)
    for warning in found.warnings:
        warn(f"Warning: {warning}")


def explain(
    context: typer.Context,
    batch: Annotated[str, typer.Option(metavar="ID", help="The settlement batch.")],
    partner: Annotated[str, typer.Option(metavar="ID")],
    provider: Annotated[
        str | None, typer.Option(metavar="NAME", help="If several have this batch.")
    ] = None,
    currency: Currency = None,
    as_json: AsJson = False,
) -> None:
    """Show one row of the reconciliation, with its evidence."""
    from lastro.evidence import explanation

    found = explanation.explain(
        open_workspace(context), batch=batch, partner=partner, provider=provider, currency=currency
    )
    if as_json:
        print_json(found)
    else:
        show_explanation(found)


def show_rows(name: str, rows: list[dict[str, Any]]) -> None:
    print_table(rows[:_MAX_ROWS], _SHOWN[name].split())
    if len(rows) > _MAX_ROWS:
        say(f"... and {len(rows) - _MAX_ROWS:,} more: --output or --json gives them all.")
    if name == "partners" and (partial := [r["partner"] for r in rows if r["status"] == "partial"]):
        say(f"Not all credits are known yet for: {', '.join(partial)}")


def show_summary(summary: dict[str, Any]) -> None:
    notes = ("partial_because", "as_reported", "other_currencies", "publication")
    print_fields({name: value for name, value in summary.items() if name not in notes})
    for reason in summary["partial_because"]:
        say(f"Partial: {reason}.")
    if trusted := summary["as_reported"]:
        say(f"Not checked against agreed terms: the provider's split under {', '.join(trusted)}.")
    if others := summary["other_currencies"]:
        say(f"Not in these amounts: {', '.join(others)}. Choose with --currency.")


def show_explanation(row: dict[str, Any]) -> None:
    say(
        f"Batch {row['settlement_batch']} of {row['provider']}, partner {row['partner']}, "
        f"due {row['due_date']}, in {row['currency']}"
    )
    names = "gross fees tax_withheld expected carried_in payable confirmed difference status cause"
    causes = {f"of which {cause['cause']}": cause["amount"] for cause in row["causes"]}
    print_fields({name: row[name] for name in names.split()} | causes)
    say("\nEvidence")
    for kind, group in groupby(row["evidence"], key=lambda item: item["kind"]):
        items = list(group)
        for item in items[:_MAX_EVIDENCE_OF_A_KIND]:
            facts = [display(item[key]) for key in ("date", "amount") if item[key] is not None]
            say(f"  {kind.replace('_', ' ')}: {', '.join([*facts, item['detail']])}")
            place = f", record {item['source_record_id']}" if item["source_record_id"] else ""
            say(f"      {item['source_file']}{place}")
        if hidden := items[_MAX_EVIDENCE_OF_A_KIND:]:
            say(f"  ... and {len(hidden):,} more of this kind: --json gives them all")
    say(f"\n{row['advice']}")
