"""A backup gives back the whole workspace, wherever it was and wherever it goes."""

import json
import shutil
import stat
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from lastro import api
from lastro.demo.ledger import load_sample_fund
from lastro.store.copying import snapshot
from lastro.store.database import Database
from lastro.store.settings import FORMAT_VERSION
from tests.books import Books, event
from tests.pipeline.test_runs import started
from tests.released.keeping import unpacked

ODD_NAME = "extrato #1 50%41 ç [2].jsonl"


def filled(books):
    started(books).ingest(json.dumps(event(payment_id="P3")), ODD_NAME)
    load_sample_fund(books.workspace)
    return books


def rows_of(workspace, file):
    snapshot(workspace.database, file)
    with closing(Database.open(file)) as database, database.read() as connection:
        (tables := sa.MetaData()).reflect(connection)
        return {
            t.name: sorted(map(str, connection.execute(t.select()))) for t in tables.sorted_tables
        }


def ledger_files(root):
    kept = (path for path in (root / "ledger" / "imported").rglob("*") if path.is_file())
    return {path.relative_to(root): path.read_bytes() for path in kept}


@pytest.fixture
def saved(books, tmp_path):
    api.backup(started(books).workspace, tmp_path / "books.zip")
    return tmp_path / "books.zip"


def test_it_goes_to_postgres_and_the_cloud_and_comes_back_the_same(
    books, lastro, tmp_path, postgres_url, cloud_url
):
    first, there, back = filled(books).workspace.root, tmp_path / "there", tmp_path / "back"
    lastro("-w", first, "backup", tmp_path / "1.zip")
    places = ("--database", postgres_url, "--data-root", cloud_url)
    lastro("restore", tmp_path / "1.zip", there, *places)
    assert {path.name for path in there.iterdir()} <= {"lastro.toml", ".lastro"}
    lastro("-w", there, "backup", tmp_path / "2.zip")

    with api.restore(tmp_path / "2.zip", back) as workspace:
        assert (workspace.settings.database, workspace.settings.data_root) == (None, None)
        assert rows_of(workspace, tmp_path / "a.db") == rows_of(books.workspace, tmp_path / "b.db")
        assert api.verify(workspace) == api.verify(books.workspace)
    assert ledger_files(back) == ledger_files(first) != {}
    assert "holds another workspace's files" in (
        lastro("restore", tmp_path / "1.zip", tmp_path / "x", *places[2:], status=1).err
    )


def test_work_goes_on_in_postgres_where_the_backup_left_off(books, tmp_path, postgres_url):
    api.backup(filled(books).workspace, tmp_path / "books.zip")
    with api.restore(tmp_path / "books.zip", tmp_path / "new", database=postgres_url) as workspace:
        with workspace.database.read() as connection:
            (tables := sa.MetaData()).reflect(connection)
            serials = [t for t in tables.sorted_tables if t.autoincrement_column is not None]
            for table in serials:
                column = table.autoincrement_column
                following = sa.func.nextval(sa.func.pg_get_serial_sequence(table.name, column.name))
                assert connection.scalar(sa.select(following)) > (
                    connection.scalar(sa.select(sa.func.max(column))) or 0
                )
        assert serials
        there = Books(workspace, tmp_path / "other")
        there.run()
        assert there.report("summary")["gross"] == "300.00"
    assert books.report("summary")["gross"] == "200.00"


def test_a_restore_never_writes_where_a_workspace_is(any_books, lastro, tmp_path, monkeypatch):
    workspace, file = started(any_books).workspace, tmp_path / "books.zip"
    lastro("-w", workspace.root, "backup", file)
    assert "already a workspace" in lastro("restore", file, workspace.root, status=1).err
    assert "is not empty" in lastro("restore", file, any_books.inbox, status=1).err
    if url := workspace.settings.database:
        monkeypatch.setenv("LASTRO_DATABASE_URL", url)
        assert "database is not empty" in lastro("restore", file, tmp_path / "new", status=1).err
    monkeypatch.setenv("LASTRO_LEDGER_ROOT", str(workspace.root / "ledger"))
    assert "unset it first" in lastro("restore", file, tmp_path / "new", status=1).err
    assert not (tmp_path / "new").exists()


def test_a_backup_is_private_and_replaces_nothing(books, saved, lastro):
    root, content = books.workspace.root, saved.read_bytes()
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert "replaces nothing" in lastro("-w", root, "backup", saved, status=1).err
    assert "another place" in lastro("-w", root, "backup", root / "lake" / "a.zip", status=1).err
    assert "another place" in lastro("restore", saved, root / "landing" / "new", status=1).err
    assert "for a URL" in lastro("-w", root, "backup", "s3://bucket/a.zip", status=1).err
    assert "for a URL" in lastro("restore", saved, "s3://bucket/new", status=1).err
    assert "an empty URL" in lastro("restore", saved, root / "new", "--database", "", status=1).err
    shutil.unpack_archive(saved, unzipped := saved.with_suffix(""))
    assert "is not a workspace" in lastro("-w", unzipped, "run", status=1).err
    assert saved.read_bytes() == content


def test_a_backup_names_the_damage_that_it_copies(books, lastro, tmp_path):
    root = filled(books).workspace.root
    [original], [table] = (
        root.glob("landing/*/*/L000001*"),
        root.glob("lake/silver/events/*.parquet"),
    )
    journal = min(root.glob("ledger/imported/originals/*"))
    original.unlink()
    table.write_bytes(b"x")
    journal.write_bytes(b"x")
    problems = lastro("-w", root, "backup", tmp_path / "a.zip", "--json", status=1).json["problems"]
    assert [problem.split(":")[0] for problem in problems] == [
        f"{original.relative_to(root)} is missing",
        f"{table.relative_to(root)} has changed",
        f"{journal.relative_to(root)} has changed",
    ]


def test_linked_folders_are_followed_and_what_a_close_rests_on_is_checked(lastro, tmp_path):
    unpacked(FORMAT_VERSION, tmp_path)
    root, pack = tmp_path / "books", Path("closings/2026-07")
    (root / pack).symlink_to((root / pack).rename(tmp_path / "elsewhere"))
    (root / "landing" / "a\\b.txt").touch()
    outcome = lastro("-w", root, "backup", tmp_path / "1.zip")
    assert "a\\\\b.txt' is left out" in outcome.err
    lastro("restore", tmp_path / "1.zip", tmp_path / "new")
    assert (tmp_path / "new" / pack / "1" / "manifest.json").exists()

    [frozen] = root.glob("lake/gold/fact_reconciliation/*.parquet")
    lastro("-w", root, "run", "--full")
    frozen.unlink()
    (root / pack).unlink()
    error = lastro("-w", root, "backup", tmp_path / "2.zip", status=1).err
    assert f"{frozen.name} is missing" in error
    assert "manifest.json is missing" in error


def listing(files=(), **changes):
    def change(members):
        contents = json.loads(members["backup.json"]) | changes
        contents["files"].update(files)
        return members | {"backup.json": json.dumps(contents)}

    return change


CHANGES = {
    "lastro.id has changed": lambda members: members | {"lastro.id": b"other"},
    "lastro.db is missing": lambda members: {k: v for k, v in members.items() if k != "lastro.db"},
    "did not write this file": lambda _: {"notes.txt": b"x"},
    "backup.json cannot be read": lambda members: members | {"backup.json": b"[" * 100_000},
    "a newer Lastro made this backup": listing(format=2),
    **{
        f"{key!r} is no file of a workspace": listing(files={key: ""})
        for key in ("../out", "lake/../../out", "/out", "lake\\..\\..\\out", ".lastro/run.lock")
    },
}


def test_a_backup_that_is_not_as_written_makes_no_workspace(saved, lastro, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for number, (words, change) in enumerate(CHANGES.items()):
        with zipfile.ZipFile(file := tmp_path / f"{number}.zip", "w") as archive:
            for name, content in change(members).items():
                archive.writestr(name, content)
        assert words in lastro("restore", file, tmp_path / str(number), status=1).err
        assert not (tmp_path / str(number)).exists()
    saved.write_bytes(saved.read_bytes()[:-100])
    assert "not a whole backup" in lastro("restore", saved, tmp_path / "cut", status=1).err
    assert not (tmp_path / "out").exists()
