"""Stores a small workspace as this version writes it: `python -m tests.released.keeping`.

Run it once for each new format version. What an earlier one stored is never written again.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from lastro.store.settings import FORMAT_VERSION

HERE = Path(__file__).parent
PASSWORD = "a stored password"
QUESTIONS = (
    *(f"report {name}" for name in ("partners", "reconciliation", "cases", "months", "loads")),
    *("contracts list", "users list", "tokens list"),
    *(f"ledger {name} --fund 003AA" for name in ("quota", "lots", "history", "imports")),
    "ledger balances --fund 0009/0001 --date 2026-07-31",
)


def main():
    target = HERE / f"format-{FORMAT_VERSION}.tar.xz"
    if target.exists():
        raise SystemExit(f"{target.name} is stored already")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        _fill(books := Path("books"))
        answers = {each: json.loads(_lastro(*each.split(), "--json")) for each in QUESTIONS}
        kept = {"answers": answers, "rows": rows_in(books / "lastro.db")}
        Path("expected.json").write_text(json.dumps(kept, indent=1))
        _lastro("backup", "backup.zip")
        shutil.rmtree(books / ".lastro")
        with tarfile.open(target, "w:xz") as archive:
            for name in ("books", "backup.zip", "expected.json"):
                archive.add(
                    name, filter=lambda each: each.replace(uid=0, uname="", gname="", deep=False)
                )


def unpacked(version, folder):
    with tarfile.open(HERE / f"format-{version}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
        archive.extractall(folder)
    return json.loads((folder / "expected.json").read_text())


def rows_in(database):
    with closing(sqlite3.connect(database)) as connection:
        tables = connection.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table'"
        ).fetchall()
        return {t: connection.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for (t,) in tables}


def _fill(books):
    _lastro("demo")
    with (books / "lastro.toml").open("a") as settings:
        settings.write((books / "ledger/company/posting.toml").read_text())
    _lastro("ledger", "setup", books / "ledger/company/setup.toml")
    [case] = json.loads(_lastro("cases", "list", "--json"))
    Path("reply.txt").write_text("The provider is looking into it.\n")
    _lastro("cases", "attach", case["case_id"], "reply.txt")
    _lastro("cases", "dispute", case["case_id"], "--reason", "The credit is short.")
    _lastro("close", "2026-07")
    _lastro("post", "2026-07")
    _lastro("users", "add", "controller", "--role", "finance", "--password-stdin")
    _lastro("tokens", "create", "controller", "--label", "reports")


def _lastro(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "lastro", "-w", "books", *arguments],
        env=os.environ | {"LOGNAME": "controller"},
        input=PASSWORD,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


if __name__ == "__main__":
    main()
