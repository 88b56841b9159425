"""Nothing of a workspace can be read by the machine's other users."""

import json
import os
import stat
import tempfile
from pathlib import Path

import pytest

from lastro.lake.engine import open_engine
from tests.books import event
from tests.pipeline.test_spark import spark  # noqa: F401
from tests.released.keeping import unpacked


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def readable(path, by=0o055):
    """The names of the files that the owner's group, or anyone, can get to and read."""
    if not mode(path) & by:
        return set()
    if path.is_file():
        return {path.name}
    return {name for inner in path.iterdir() for name in readable(inner, by)}


def test_a_new_workspace_a_demo_a_backup_and_its_restoring_are_closed(lastro, tmp_path):
    (tmp_path / "empty").mkdir()
    lastro("init", tmp_path / "empty")
    lastro("demo", tmp_path / "demo")
    (tmp_path / ".books.zip.part").touch(0o666)  # As if another user had left it there.
    lastro("-w", tmp_path / "demo", "backup", tmp_path / "books.zip")
    lastro("restore", tmp_path / "books.zip", tmp_path / "restored")
    assert {path.name: mode(path) for path in tmp_path.iterdir()} == {
        "books.zip": 0o600,
        **dict.fromkeys(["empty", "demo", "restored"], 0o700),
    }


def test_in_a_folder_that_holds_other_things_only_lastros_own_are_closed(lastro, tmp_path):
    (root := tmp_path / "finance").mkdir()
    (root / "inbox").mkdir()
    (root / "inbox/events.jsonl").write_text(json.dumps(event()))
    lastro("init", root)
    for command in (["ingest", root / "inbox"], ["run"], ["contracts", "draft"]):
        lastro("-w", root, *command)
        assert readable(root) == {"events.jsonl", "lastro.toml"}


def test_settings_that_name_a_database_are_closed_too(lastro, tmp_path, postgres_url):
    (root := tmp_path / "finance").mkdir()
    (root / "notes.txt").touch()
    (root / "lastro.toml").write_text(f'database = "{postgres_url}"\n')
    lastro("-w", root, "ledger", "imports")
    assert readable(root) == {"notes.txt"}


def test_a_workspace_of_an_earlier_release_is_closed_when_its_owner_opens_it(lastro, tmp_path):
    unpacked(1, tmp_path)
    root = tmp_path / "books"
    own = readable(root / "inputs") | {"contracts.toml", "lastro.toml"}
    assert readable(root) > own | {"lastro.db"}
    lastro("-w", root, "loads", "list")
    assert readable(root) == own


def test_a_group_keeps_what_it_was_given_on_purpose(lastro, books):
    books.send(event())
    books.run()
    root = books.workspace.root
    given = {root: 0o750, root / "lake": 0o750, root / "landing": 0o2775}
    for path, bits in given.items():
        path.chmod(bits)
    lastro("-w", root, "loads", "list")
    assert [mode(path) for path in given] == [0o750, 0o750, 0o2770]


def test_what_a_query_spills_is_private_and_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with open_engine([]) as engine:
        [row] = engine.rows("select current_setting('temp_directory') as folder")
        assert mode(Path(row["folder"])) == 0o700
    assert list(tmp_path.iterdir()) == []


@pytest.mark.xdist_group("spark")
def test_so_is_a_folder_that_spark_makes_for_itself(spark, tmp_path):  # noqa: F811
    from lastro.lake.spark.session import open_session

    with open_session(spark.master, is_small=True) as session:
        assert session._jvm.java.io.File(str(tmp_path / "shuffle")).mkdir()
    assert mode(tmp_path / "shuffle") == 0o700
