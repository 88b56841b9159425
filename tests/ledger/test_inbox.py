import sys

import pytest

from lastro import ledger
from lastro.core.errors import StorageError
from tests.ledger.books import ACTOR, Books, ipl, line, records


class Watched:
    def __init__(self, workspace):
        self.books, self.now = Books(workspace), 0
        self.books.set_up()
        self.folder = workspace.root / "inbox"
        self.inbox = ledger.Inbox(
            self.books.ledger, self.folder, ACTOR, settle_seconds=5, clock=lambda: self.now
        )

    def put(self, upload):
        (self.folder / upload.name).write_bytes(upload.data)

    def poll(self, after):
        self.now += after
        return list(self.inbox.poll())

    def listing(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return sorted((path.relative_to(self.folder).parts[0], path.name) for path in files)


@pytest.fixture
def watched(workspace):
    return Watched(workspace)


def test_a_file_is_taken_only_once_it_has_stopped_growing(watched):
    watched.put(ipl(1, line(1)))
    assert watched.poll(after=0) == watched.poll(after=4) == []
    watched.put(ipl(1, line(1), line(2)))
    assert watched.poll(after=4) == watched.poll(after=4) == []
    assert [result.message for result in watched.poll(after=1)] == ["Imported 2 entries"]
    assert watched.listing() == [("done", "003AA_20260501.IPL")]
    assert watched.poll(after=60) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of open files")
def test_a_file_whose_writer_has_paused_is_left(watched):
    path = watched.folder / "003AA_20260501.IPL"
    with path.open("wb", buffering=0) as file:
        file.write(ipl(1, line(1)).data)
        assert watched.poll(after=0) == watched.poll(after=60) == []
        assert watched.inbox.waiting == [path]
        file.write(ipl(1, line(2)).data)
    watched.poll(after=0)
    assert [result.lines for result in watched.poll(after=5)] == [2]


def test_files_go_in_by_day_and_none_is_lost(watched):
    for upload in (ipl(5, line(1)), ipl(1, line(1)), ledger.Upload("=may;1.ipl", b"x")):
        watched.put(upload)
    watched.put(ledger.Upload("003AA_20260504.IPL.part", b"x"))
    for _ in range(3):
        watched.poll(after=0)
        watched.poll(after=5)
        watched.put(ipl(1, line(1)))
    assert watched.books.lots() == [("000001", "01", 1, 1), ("000002", "05", 1, 1)]
    assert watched.listing() == [
        ("003AA_20260501.IPL", "003AA_20260501.IPL"),
        ("003AA_20260504.IPL.part", "003AA_20260504.IPL.part"),
        ("done", "003AA_20260501.IPL"),
        ("done", "003AA_20260505.IPL"),
        ("failed", "003AA_20260501.IPL"),
        ("failed", "003AA_20260501.IPL"),
        ("failed", "=may;1.ipl"),
    ]
    [row] = records(watched.books.files()["importError/ERRO_NAME__MAY_1_.csv"])
    assert row["FileName"] == "'=may;1.ipl"
    assert row["Message"].startswith("an IPL is named FUND_YYYYMMDD.IPL")


def test_a_file_waits_in_the_inbox_while_ct32_cannot_be_read(watched):
    (watched.folder / "CT32.LD").mkdir()
    watched.put(ipl(1, line(1)))
    watched.poll(after=0)
    with pytest.raises(StorageError, match=r"CT32\.LD: cannot be read"):
        watched.poll(after=5)
    assert (watched.folder / "003AA_20260501.IPL").is_file()
    (watched.folder / "CT32.LD").rmdir()
    watched.poll(after=0)
    assert [result.final_status for result in watched.poll(after=5)] == ["DONE"]
