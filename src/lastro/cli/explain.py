"""`lastro explain`."""

from itertools import groupby
from typing import Annotated, Any

import typer

from lastro.cli.ledger.options import parse_period
from lastro.cli.options import AsJson, Currency, open_workspace
from lastro.cli.output import display, print_fields, print_json, print_table, say, warn
from lastro.cli.trail import show_trail

_MAX_EVIDENCE_OF_A_KIND = 3
# For each thing that can be explained: the options that it needs, and those that it may have.
_SUBJECTS = {
    "batch": (("partner",), ("provider", "currency")),
    "payment": ((), ("provider",)),
    "order": ((), ()),
    "entry": (("fund", "lot"), ("document", "period")),
}


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def explain(
    context: typer.Context,
    batch: Annotated[str | None, _option("ID", "A settlement batch. Needs --partner.")] = None,
    partner: Annotated[str | None, _option("ID", "Whose row of the batch.")] = None,
    payment: Annotated[str | None, _option("ID", "A payment, to follow forward.")] = None,
    order: Annotated[str | None, _option("ID", "An order, to follow forward.")] = None,
    provider: Annotated[str | None, _option("NAME", "If several have this id.")] = None,
    currency: Currency = None,
    entry: Annotated[str | None, _option("N", "A ledger entry. Needs --fund and --lot.")] = None,
    fund: Annotated[str | None, _option("FUND", "A fund, or a company such as 0001/0001.")] = None,
    lot: Annotated[str | None, _option("N", "The entry's lot.")] = None,
    document: Annotated[str | None, _option("N", "The entry's document. Default: 1.")] = None,
    period: Annotated[
        str | None,
        typer.Option(parser=parse_period, metavar="YYYY-MM", help="If several months have it."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the evidence of a batch, payment, order or entry."""
    _check_usage({name for name, value in context.params.items() if value is not None})
    workspace = open_workspace(context)
    if batch is not None and partner is not None:
        from lastro.evidence import explanation

        show = show_explanation
        found = explanation.explain(
            workspace, batch=batch, partner=partner, provider=provider, currency=currency
        )
    elif entry is not None and fund is not None and lot is not None:
        from lastro.closing.tracing import explain_entry

        show = _show_entry
        found = explain_entry(
            workspace, fund=fund, lot=lot, entry=entry, document=document or "1", period=period
        )
    else:
        from lastro.closing.posted import entries_of
        from lastro.evidence.trail import explain_order, explain_payment

        show = _show_trail
        if payment is not None:
            found = explain_payment(workspace, payment=payment, provider=provider)
        else:
            found = explain_order(workspace, order=order or "")
        found["entries"] = entries_of(workspace, found["rows"])
    if as_json:
        print_json(found)
    else:
        show(found)


def _check_usage(given: set[str]) -> None:
    subjects = [name for name in _SUBJECTS if name in given]
    if len(subjects) != 1:
        raise typer.BadParameter("give one of --batch, --payment, --order and --entry")
    [subject] = subjects
    needed, optional = _SUBJECTS[subject]
    for name in needed:
        if name not in given:
            raise typer.BadParameter(f"--{subject} needs --{name}")
    others = {name for each in _SUBJECTS.values() for names in each for name in names}
    for name in sorted(given & others - {*needed, *optional}):
        raise typer.BadParameter(f"--{name} does not go with --{subject}")


def _show_trail(row: dict[str, Any]) -> None:
    show_trail(row)
    columns = "company date lote entry debit credit amount kind settlement_batch partner"
    print_table(row["entries"], columns.split(), title="\nLedger entries, each for its whole row")


def _show_entry(row: dict[str, Any]) -> None:
    entry, closing = row["entry"], row["closing"]
    say(
        f"Entry {entry['entry']} in document {entry['documento']} of lot {entry['lote']}, "
        f"company {entry['company']}, on {entry['date']}"
    )
    print_fields({name: entry[name] for name in ("debit", "credit", "amount", "history", "text")})
    say(f"It is line {entry['line']} of {entry['file_name']}, import {entry['import_id']}.")
    if closing is None:
        say("`lastro post` did not make it, so that line is its only source here.")
        return
    say(
        f"It was posted from the close of {closing['month']} by {closing['closed_by']}"
        f"{', since reopened' if closing['is_reopened'] else ''}: publication "
        f"{closing['publication']}, with its pack in {closing['pack']}.\n"
    )
    before, after = row["before"], row["row"]
    if after is None:
        say("It takes back this row, which had left its month by that close.\n")
    elif before:
        changed = [
            {"field": name, "before": display(before[name]), "after": display(after[name])}
            for name in after
            if before[name] != after[name]
        ]
        print_table(changed, ["field", "before", "after"], title="Changed since an earlier close")
        say()
    if row["explanation"]:
        show_explanation(row["explanation"])
    else:
        print_fields(after or before)
    for warning in row["warnings"]:
        warn(f"Warning: {warning}")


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
