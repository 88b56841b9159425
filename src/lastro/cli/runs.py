"""`lastro run` and `lastro verify`."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from lastro.cli.options import AsJson, open_workspace
from lastro.cli.output import print_json, print_table, progress, say, warn
from lastro.cli.reports import next_step, show_summary


def run(
    context: typer.Context,
    full: Annotated[bool, typer.Option("--full", help="Rebuild from the originals.")] = False,
    graph: Annotated[
        bool, typer.Option("--graph", help="List the tasks of a run, and run nothing.")
    ] = False,
    engine: Annotated[
        Literal["duckdb", "spark"], typer.Option(help="What computes Silver and Gold.")
    ] = "duckdb",
    master: Annotated[
        str | None,
        typer.Option(help="Spark's master, such as local[2]. By default, every local core."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Process what is new, check it and publish."""
    from lastro.evidence.reports import report
    from lastro.pipeline import runner
    from lastro.pipeline.graph import task_graph
    from lastro.pipeline.spark import Spark

    if master is not None and engine != "spark":
        raise typer.BadParameter("it needs --engine spark", param_hint="--master")
    if graph:
        tasks = [asdict(task) for task in task_graph()]
        if as_json:
            print_json(tasks)
        else:
            print_table(tasks, ["name", "action", "when", "needs"])
        return
    workspace = open_workspace(context)
    spark = Spark(master) if engine == "spark" else None
    with progress() as show:
        result = runner.run(workspace, full=full, spark=spark, on_progress=show)
    if as_json:
        print_json(asdict(result))
    elif result.status == "unchanged":
        say(f"Nothing is new: publication {result.publication} stands.")
    else:
        say(f"Publication {result.publication}: read {len(result.loads):,} file(s).\n")
        summary = report(workspace, "summary")
        show_summary(summary.rows[0])
        say(next_step(summary.rows[0]))
        for warning in summary.warnings:
            warn(f"Warning: {warning}")


def verify(context: typer.Context, as_json: AsJson = False) -> None:
    """Hash the originals again, and check every invariant."""
    from lastro.pipeline import verification

    with progress() as show:
        found = verification.verify(open_workspace(context), on_progress=show)
    for problem in found.problems:
        warn(f"Error: {problem}")
    for reason in found.unchecked:
        warn(f"Warning: {reason}")
    if as_json:
        print_json({"status": "failed" if found.problems else "ok"} | asdict(found))
    else:
        say(
            f"Checked {found.originals:,} originals, {found.data_files:,} data files, "
            f"{found.audit_rows:,} audit rows and {found.checks} invariants: "
            + (f"{len(found.problems):,} wrong." if found.problems else "all is in order.")
        )
    if found.problems:
        raise typer.Exit(1)
