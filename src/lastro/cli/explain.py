"""`lastro explain`."""

from itertools import groupby
from typing import Annotated, Any

import typer

from lastro.cli.options import AsJson, Currency, open_workspace
from lastro.cli.output import display, print_fields, print_json, say

_MAX_EVIDENCE_OF_A_KIND = 3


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
