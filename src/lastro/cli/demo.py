"""`lastro demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from lastro.cli.explain import show_explanation
from lastro.cli.ledger_output import show_fund
from lastro.cli.options import AsJson
from lastro.cli.output import print_json, progress, say
from lastro.cli.reports import show_rows, show_summary

_DEFAULT_FOLDER = Path("lastro-demo")


def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help=f"Default: {_DEFAULT_FOLDER}.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a workspace with sample files, and run it all."""
    from lastro.demo import worked_example as example
    from lastro.demo.ledger import FUND, load_sample_fund
    from lastro.evidence.explanation import explain
    from lastro.evidence.reports import report

    folder = folder or (_DEFAULT_FOLDER if context.obj == Path() else context.obj)
    workspace = context.with_resource(example.open_demo_workspace(folder))
    with progress() as show:
        example.run_worked_example(workspace, show)
        show(f"Importing the files of the fund {FUND}")
        load_sample_fund(workspace)
    [summary] = report(workspace, "summary").rows
    row = explain(workspace, batch=example.SHORT_BATCH, partner=example.SHORT_PARTNER)
    if as_json:
        print_json({"workspace": workspace.root, "summary": summary, "difference": row})
        return
    say(f"THE LEDGER: three daily files of a fund, from {folder / 'ledger' / 'sample'}\n")
    show_fund(workspace, FUND)
    say(f"\nTHE RECONCILIATION: events and four statements, from {folder / 'inputs'}\n")
    show_summary(summary)
    say()
    show_rows("partners", report(workspace, "partners").rows)
    say()
    show_explanation(row)
    lastro = f"{_program()} -w {shlex.quote(str(folder))}"
    say("\nTry next")
    say(f"  {lastro} report reconciliation")
    say(f"  {lastro} explain --batch {row['settlement_batch']} --partner {row['partner']} --json")
    say(f"  {lastro} ingest {shlex.quote(str(folder / 'inputs'))}")
    say(f"  {lastro} verify")
    say(f"  {lastro} ledger --help")


def _program() -> str:
    """How to call Lastro again: after `make demo` it is not on the path."""
    if shutil.which("lastro"):
        return "lastro"
    called = sys.argv[0]
    return (
        f"{shlex.quote(sys.executable)} -m lastro"
        if called.endswith(".py")
        else shlex.quote(called)
    )
