"""`lastro ingest` and `lastro inspect`: the commands that read users' files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lastro.cli.dry_runs import IsDryRun, show_effects
from lastro.cli.options import AsJson, open_workspace, parser_of
from lastro.cli.output import print_fields, print_json, print_table, progress, say, warn
from lastro.cli.stopping import interruptible
from lastro.core.bank_accounts import normalise_account
from lastro.core.errors import InputError
from lastro.core.money import parse_currency

if TYPE_CHECKING:
    from lastro.pipeline.loads import Load, LoadOptions
    from lastro.store.workspace import Workspace

Currency = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        parser=parser_of(parse_currency),
        help="Of statements, orders and links that name none. Default: the workspace's.",
    ),
]
Account = Annotated[
    str | None,
    typer.Option(
        metavar="BANK/BRANCH/ACCOUNT",
        parser=parser_of(normalise_account),
        help="The account of a statement that names none, or only part of it.",
    ),
]
DecimalMark = Annotated[
    Literal["comma", "dot"] | None,
    typer.Option("--decimal", help="The mark before the cents, if a table leaves it in doubt."),
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--dates", help="Day or month first, if a table leaves it in doubt."),
]


def ingest(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files, folders or zips.")],
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Who sends these files. Default: the source in "
            "lastro.toml whose `files` fit, or else the kind and format, such as events-jsonl.",
        ),
    ] = None,
    covers: Annotated[
        str | None, typer.Option(metavar="FROM..TO", help="The days that statements cover.")
    ] = None,
    account: Account = None,
    currency: Currency = None,
    decimal: DecimalMark = None,
    dates: DateOrder = None,
    is_dry_run: IsDryRun = False,
    as_json: AsJson = False,
) -> None:
    """Bring in events, bank files, invoices, orders and links."""
    from lastro.evidence.load_control import received_file
    from lastro.pipeline import ingestion
    from lastro.pipeline.schemas import stored_schemas
    from lastro.pipeline.statement_accounts import has_owner

    options = _options(covers, account, currency, decimal, dates)
    workspace = open_workspace(context)
    if is_dry_run:
        _try_ingest(workspace, paths, source, options, as_json)
        return
    with _saying_what_landed(as_json) as on_stop, progress() as show:
        loads = ingestion.ingest(
            workspace, paths, source=source, options=options, on_progress=show, on_stop=on_stop
        )
    with workspace.database.read() as connection:
        schemas = stored_schemas(connection)
    rows = [received_file(load, schemas) for load in loads]
    statuses = {row["status"] for row in rows}
    if as_json:
        print_json(rows)
    else:
        print_table(rows, ["batch_id", "received_as", "source", "status", "received"])
    for load, row in zip(loads, rows, strict=True):
        for warning in load.warnings:
            warn(f"Warning: {load.received_as}: {warning}")
        if load.error:
            warn(f"Error: {InputError(load.received_as, load.error_line, load.error)}")
        elif row["status"] == "schema_pending":
            warn(f"Held: {load.received_as} waits as schema_pending, with {row['detail']}")
    if account and has_owner(workspace, account) is False:
        warn(f"Warning: no partner has the account {account}, so its lines pay no one yet")
    if "schema_pending" in statuses:
        warn("If that is expected, as of another bank's file: lastro schemas approve --all")
    if "landed" in statuses and not as_json:
        say(f"Next: {_next_command(workspace, loads)}")
    if "failed" in statuses:
        if any("header" in (load.error or "") for load in loads):
            warn("For a table with other headers, `lastro inspect FILE` proposes the settings.")
        raise typer.Exit(1)


def _try_ingest(
    workspace: "Workspace",
    paths: list[Path],
    source: str | None,
    options: "LoadOptions",
    as_json: bool,
) -> None:
    from lastro.closing.dry_run import try_ingest
    from lastro.pipeline import ingestion

    def land(copy: "Workspace") -> list["Load"]:
        return ingestion.ingest(copy, paths, source=source, options=options, on_progress=show)

    with progress() as show:
        tried = try_ingest(workspace, land, show)
    if not as_json:
        print_table(tried.outcome, ["received_as", "source", "status", "received", "detail"])
    show_effects(tried.effects, as_json, files=tried.outcome)
    if failed := sum(row["status"] == "failed" for row in tried.outcome):
        warn(f"Error: {failed:,} file(s) could not be read")
        raise typer.Exit(1)


@contextmanager
def _saying_what_landed(as_json: bool) -> Iterator[Callable[[list["Load"]], None]]:
    received: list[Load] = []
    try:
        with interruptible():
            yield received.extend
    except BaseException as cause:
        is_interrupt = isinstance(cause, KeyboardInterrupt)
        if received or is_interrupt:
            warn(f"Stopped before the end, with {len(received):,} file(s) received.")
            for load in received:
                warn(f"  {load.batch_id}  {load.status:<7} {load.received_as}")
            warn("For the others, give the same command again: what has landed counts once.")
        if is_interrupt and as_json:
            print_json({"error": "interrupted"})
        raise


def _next_command(workspace: "Workspace", loads: list["Load"]) -> str:
    from lastro.formats.records import EVENTS
    from lastro.registry.versions import stored_contracts

    with workspace.database.read() as connection:
        statuses = {v.status for v in stored_contracts(connection)} - {"discarded", "revoked"}
    if statuses == {"draft"}:
        return "lastro contracts approve --all, then lastro run"
    if not statuses and any(load.kind == EVENTS for load in loads):
        return "lastro contracts draft, or lastro contracts import FILE"
    return "lastro run"


def inspect(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any file that `ingest` takes.")],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read it by this source's settings.")
    ] = None,
    account: Account = None,
    currency: Currency = None,
    decimal: DecimalMark = None,
    dates: DateOrder = None,
    as_json: AsJson = False,
) -> None:
    """Say what a file is and adds up to. Stores nothing."""
    from lastro.pipeline.inspection import inspect_file
    from lastro.store.workspace import SETTINGS_FILE, read_settings

    is_at_hand = source is not None or (context.obj / SETTINGS_FILE).is_file()
    settings = read_settings(context.obj) if is_at_hand else None
    options = _options(None, account, currency, decimal, dates)
    found = inspect_file(file, options, source=source, settings=settings)
    if as_json:
        print_json(found)
        return
    problems, by_currency = found.pop("problems"), found.pop("by_currency")
    warnings, proposal = found.pop("warnings"), found.pop("proposal", None)
    print_fields({name: value for name, value in found.items() if value != []})
    for warning in warnings:
        warn(f"Warning: {warning}")
    if len(by_currency) > 1:
        print_table(by_currency, list(by_currency[0]), title="\nBy currency")
    if problems:
        shown = "" if len(problems) == found["rejected"] else f" (the first {len(problems)})"
        print_table(problems, list(problems[0]), title=f"\nRejected{shown}")
    if proposal:
        say(f"\nTo read more of its columns, check this and add it to lastro.toml:\n\n{proposal}")


def _options(
    covers: str | None,
    account: str | None,
    currency: str | None,
    decimal: str | None,
    dates: str | None,
) -> "LoadOptions":
    from lastro.pipeline.loads import LoadOptions

    mark = {"comma": ",", "dot": "."}.get(decimal or "")
    return LoadOptions(None if covers is None else _period(covers), account, currency, mark, dates)


def _period(text: str) -> tuple[date, date]:
    try:
        first, last = (date.fromisoformat(day.strip()) for day in text.split(".."))
    except ValueError:
        cause = f"{text!r} is not a period such as 2026-10-01..2026-10-31"
        raise typer.BadParameter(cause, param_hint="--covers") from None
    if last < first:
        raise typer.BadParameter(f"{text!r} ends before it starts", param_hint="--covers")
    return first, last
