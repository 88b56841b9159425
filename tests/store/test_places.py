"""A path is refused before anything is made in it, or else everything works there."""

import os
import string

import pytest

from lastro.store.workspace import Workspace
from tests.books import Books, contract, event
from tests.released.keeping import unpacked

UNUSABLE = {
    "May%202026": "take %20 out",
    "100%ab": "take %ab out",
    "a\\b": "take \\ out",
    "a\tb": "take the character '\\t' out",
    "a\nb": "take the character '\\n' out",
    "_delta_log/books": "take _delta_log out",
    os.fsdecode(b"concilia\xe7\xe3o"): "a name in UTF-8",
    "/".join(["a" * 200] * 3): "bytes to 450",
    "new/" + "a" * 256: "each name in that path to 255 bytes",
}


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    unpacked(1, folder := tmp_path_factory.mktemp("stored"))
    return folder / "backup.zip"


@pytest.mark.parametrize(("name", "advice"), UNUSABLE.items(), ids=range(len(UNUSABLE)))
def test_a_path_that_cannot_work_is_refused_and_nothing_is_made(
    lastro, tmp_path, backup, name, advice
):
    for command in (["init"], ["demo"], ["restore", backup]):
        assert advice in lastro(*command, tmp_path / name, status=1).err
        assert list(tmp_path.iterdir()) == []


def test_so_is_a_url_a_file_a_link_to_such_a_path_and_another_workspaces_folder(
    lastro, books, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    books.send(event())
    (tmp_path / "notes").touch()
    (tmp_path / "link").symlink_to("a%20b")
    before = set(tmp_path.rglob("*"))
    assert "is taken for a URL" in lastro("init", "s3://bucket/books", status=1).err
    assert "notes is a file" in lastro("init", "notes/books", status=1).err
    assert "take %20 out" in lastro("init", "link/books", status=1).err
    assert "another workspace's files" in lastro("init", "workspace/landing/b", status=1).err
    assert set(tmp_path.rglob("*")) == before


def test_every_other_character_works_in_the_longest_path(lastro, tmp_path):
    marks = string.punctuation.replace("\\", "").replace("/", "")
    root = tmp_path / f" {marks} ação 50% [1] {{a,b}} x=1 😀." / ("a" * 100)
    root /= "b" * (449 - len(os.fsencode(root)))
    with Workspace.create(root) as workspace:
        books = Books(workspace, tmp_path / "inbox")
        books.approve(contract())
        books.send(event())
        books.run()
        assert books.report("summary")["gross"] == "100.00"
    assert "2" in lastro("-w", root, "query", "select count(*) from gold.fact_transfers").out
    lastro("-w", root, "verify")
    lastro("-w", root, "backup", tmp_path / "books.zip")
    lastro("restore", tmp_path / "books.zip", root.with_name(root.name.upper()))


def test_a_workspace_that_was_moved_to_such_a_path_says_what_to_change(lastro, books, tmp_path):
    books.send(event())
    books.workspace.close()
    root = books.workspace.root.rename(tmp_path / "May%202026")
    assert "take %20 out" in lastro("-w", root, "run", status=1).err
    (deep := tmp_path / ("a" * 250)).mkdir()
    root = root.rename(deep / ("b" * 250))
    assert "bytes to 450" in lastro("-w", root, "loads", "list", status=1).err
    assert lastro("-w", root.rename(tmp_path / "May 2026"), "run", "--json").json["loads"]
