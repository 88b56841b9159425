"""The entry point. Commands import what they use when they run, so that start-up stays short."""

import atexit
import gc
import io
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lastro import __version__
from lastro.cli import (
    assistant,
    backfill,
    backups,
    cases,
    closing,
    collect,
    contracts,
    demo,
    deploy,
    explain,
    files,
    ledger,
    loads,
    matching,
    query,
    reports,
    runs,
    schemas,
    serve,
    users,
    watch,
)
from lastro.cli.assistant import questions
from lastro.cli.options import AsJson, command_group
from lastro.cli.output import print_json, say, warn
from lastro.core.errors import LastroError

# \b keeps the help from filling these lines into a paragraph.
_ORIENTATION = """\b
To see it work:  lastro demo
A month, in order:
  init, contracts import, contracts approve, ingest, run,
  report reconciliation, cases list, close, post"""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            if getattr(error, "option_name", None) in ("-w", "--workspace"):
                cause = "it goes before the command, as in `lastro -w DIR run`"
                raise typer.BadParameter(cause, ctx, param_hint="-w") from error
            raise


app = command_group(
    "Follow money from the source file to the books, and prove every figure.",
    cls=_Commands,
    epilog=_ORIENTATION,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"lastro {__version__}")
        raise typer.Exit


@app.callback()
def choose_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path,
        typer.Option(
            "--workspace",
            "-w",
            envvar="LASTRO_WORKSPACE",
            metavar="DIR",
            help="The folder with lastro.toml.",
        ),
    ] = Path(),
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    context.obj = workspace


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder for the settings and the data.")
    ],
    as_json: AsJson = False,
) -> None:
    """Make an empty workspace."""
    from lastro.store.workspace import Workspace

    with Workspace.create(folder) as workspace:
        if as_json:
            print_json({"workspace": workspace.root})
        else:
            is_here = folder == Path()
            enter = "" if is_here else f"cd {shlex.quote(str(folder))}, then "
            say(f"Made a workspace in {'this folder' if is_here else folder}.")
            say(f"Next: {enter}lastro contracts import FILE, or lastro ingest FILE...")


app.command()(demo.demo)
app.command()(files.ingest)
app.command()(collect.collect)
app.command()(runs.run)
app.command()(watch.watch)
app.command()(backfill.backfill)
app.command()(reports.report)
app.command()(query.query)
app.command()(explain.explain)
app.command()(questions.ask)
app.command()(closing.close)
app.command()(closing.reopen)
app.command()(closing.post)
app.command()(files.inspect)
app.command()(runs.verify)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(serve.serve)
app.command()(questions.mcp)
app.add_typer(contracts.app, name="contracts")
app.add_typer(loads.app, name="loads")
app.add_typer(cases.app, name="cases")
app.add_typer(matching.app, name="match")
app.add_typer(schemas.app, name="schemas")
app.add_typer(ledger.app, name="ledger")
app.add_typer(deploy.app, name="deploy")
app.add_typer(assistant.app, name="assistant")
app.add_typer(users.users, name="users")
app.add_typer(users.tokens, name="tokens")


def _fail(message: str) -> None:
    warn(f"Error: {message}")
    if "--json" in sys.argv:
        print_json({"error": message})
    sys.exit(1)


def main() -> None:
    gc.set_threshold(100_000)  # By default it combs through the libraries while they load.
    atexit.register(gc.freeze)  # Else Python spends 0.2 s collecting its libraries as it exits.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="lastro")
    except LastroError as error:
        _fail(str(error))
    except UnicodeEncodeError as error:
        # Python keeps the bytes of an argument that it cannot decode as lone surrogates.
        if error.reason != "surrogates not allowed":
            raise
        _fail("some of the text given is not UTF-8: check the encoding of the terminal or script")
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Keep the exit flush from failing again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
