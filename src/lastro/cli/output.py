"""Showing results: tables for people, JSON for programs, and files."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import typer

Record = Mapping[str, object]

UNKNOWN = "—"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    print(_harmless(text))


def warn(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def print_json(value: object) -> None:
    from lastro.formats.exports import to_json

    # A console's own encoding would give bytes, or escapes such as \xe7, that are not JSON.
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    print(to_json(value, ascii_only=not is_utf8))


def display(value: object) -> str:
    """A value as a person reads it. What is unknown never looks like zero."""
    from lastro.formats.exports import plain_text

    if value is None:
        return UNKNOWN
    if isinstance(value, Decimal):
        return f"{value:,f}"
    if type(value) is int:
        return f"{value:,}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return _harmless(plain_text(value))


def print_table(rows: Sequence[Record], columns: Sequence[str], *, title: str = "") -> None:
    """Print these columns of the rows. No figure is ever cut to fit the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if title:
        say(title)
    if not rows:
        say("  (none)")
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[display(row[column]) for column in columns] for row in rows]
    narrowest = 0
    for index, column in enumerate(columns):
        is_figure = all(isinstance(row[column], Decimal | int | None) for row in rows)
        texts = [column.replace("_", " "), *(row[index] for row in cells)]
        longest_word = max(len(word) for text in texts for word in text.split() or [""])
        least = max(longest_word, min(max(map(len, texts[1:])), 30))
        table.add_column(texts[0], justify="right" if is_figure else "left", min_width=least)
        narrowest += least + 2
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(highlight=False)
    console.width = max(console.width if console.is_terminal else 160, narrowest)
    with console.capture() as captured:
        console.print(table, crop=False)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_fields(record: Record) -> None:
    """Print a record as one `name  value` line a field, with figures aligned."""
    names = max(map(len, record))
    figures = [display(v) for v in record.values() if isinstance(v, Decimal | int)]
    width = max(map(len, figures), default=0)
    for name, value in record.items():
        say(f"  {name.replace('_', ' '):<{names}}  {display(value):>{width}}")


def write_rows(path: Path, title: str, columns: Sequence[str], rows: Sequence[Record]) -> None:
    from lastro.formats.exports import to_csv
    from lastro.formats.sheet_writing import to_xlsx
    from lastro.store.files import write_file
    from lastro.store.workspace import DATA_FOLDERS, SETTINGS_FILE

    for folder in path.resolve().parents:
        if folder.name in DATA_FOLDERS and folder.with_name(SETTINGS_FILE).exists():
            raise typer.BadParameter(f"{folder} is Lastro's own", param_hint="--output")
    cells = ([row[column] for column in columns] for row in rows)
    match path.suffix.lower():
        case ".csv":
            write_file(path, to_csv(columns, cells))
        case ".xlsx":
            write_file(path, to_xlsx(title, columns, cells))
        case _:
            raise typer.BadParameter("the name must end in .csv or .xlsx", param_hint="--output")
    warn(f"Wrote {len(rows):,} row(s) to {path}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that shows, on a terminal's standard error, what is being done now."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting")
        yield lambda text: bar.update(task, description=_harmless(text))


def _harmless(text: str) -> str:
    # An escape sequence in a statement's description must not drive the terminal.
    return _CONTROL_CHARACTERS.sub("\ufffd", text)
