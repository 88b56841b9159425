"""Sending a file again: what would book its entries twice is refused, and gaps are named."""

import pytest

from lastro import ledger
from tests.ledger.books import ACTOR, QUOTA, ipl, line, records

REPLACING = {"loteencerra": True, "lanencerra": True}


@pytest.mark.parametrize("lot_key", ["day", "code"])
def test_other_lot_codes_are_refused_until_the_first_import_is_undone(books, lot_key):
    books.set_up(**REPLACING, lot_key=lot_key)
    first = books.send(1, line(1, lot=1))
    before = books.state()
    assert books.send(1, line(1, lot=2)).message == (
        "The file has other lot codes than before (000002, was 000001): "
        f"undo import {first.import_id} first"
    )
    assert books.state() == before
    books.undo(first)
    assert books.send(1, line(1, lot=2)).final_status == "DONE"
    assert list(books.cents().values()) == [100]


def test_a_lot_code_that_could_not_be_read_may_be_supplied(books):
    books.set_up(**REPLACING)
    books.send(1, line(1), "??????" + line(1)[6:])
    assert books.send(1, line(1), line(1, 200, lot=2)).final_status == "DONE"
    assert books.cents() == {(1, 1, 1): 100, (2, 1, 1): 200}


def test_a_lot_code_that_was_shifted_may_be_supplied(books):
    books.set_up()
    books.send(1, line(1), line(1, 200, lot=2)[1:])
    assert books.send(1, line(1), line(1, 200, lot=2), complete=True).final_status == "DONE"
    assert books.cents() == {(1, 1, 1): 100, (2, 1, 1): 200}


@pytest.mark.parametrize("lot_key", ["day", "code"])
def test_merging_a_files_lots_cannot_book_an_entry_twice(books, lot_key):
    books.set_up(**REPLACING, lot_key=lot_key)
    first = books.send(1, line(1), line(2, 700, lot=2))
    assert books.send(1, line(1), line(2, 700)).message == (
        "The file has other lot codes than before (000001, was 000001, 000002): "
        f"undo import {first.import_id} first"
    )
    assert books.balances()["1.1"] == "8.00"


@pytest.mark.parametrize(("flag", "value"), [("documento", True), ("lot_key", "code")])
def test_a_changed_option_cannot_book_a_file_twice(books, flag, value):
    books.set_up(**REPLACING)
    books.send(1, line(1, lot=5, document=7))
    books.set_flags(**{flag: value})
    result = books.send(1, line(1, lot=5, document=7))
    assert result.message.startswith(f"{flag} has changed since this file was imported: undo")
    assert books.cents() == {(1, 1, 1): 100}


def test_entries_absent_from_a_resent_file_stay_and_are_named(books):
    books.set_up(**REPLACING)
    books.send(1, line(1), line(2), line(1, lot=2))
    result = books.send(1, line(1, 500))
    assert books.cents() == {(1, 1, 1): 500, (1, 1, 2): 100, (2, 1, 1): 100}
    [warning] = result.warnings
    assert warning.endswith("(lot/document/entry): 000001/000001/00002, 000002/000001/00001")


@pytest.mark.parametrize("loteencerra", [False, True])
@pytest.mark.parametrize("lanencerra", [False, True])
def test_completing_inserts_only_what_is_missing(books, loteencerra, lanencerra):
    books.set_up(loteencerra=loteencerra, lanencerra=lanencerra)
    books.send(1, line(1), line(2), line(3, history="0009"))
    differing = books.send(1, line(1), line(2, 999), line(3, 300), complete=True)
    assert [row["Status"] for row in records(books.report(1))] == ["SKIPPED", "ERROR", "OK"]
    assert differing.message == "Imported 1 entries, 1 rejected"
    assert books.send(1, line(1), line(2), line(3, 300), complete=True).final_status == "DONE"
    assert books.cents() == {(1, 1, 1): 100, (1, 1, 2): 100, (1, 1, 3): 300}
    assert books.lots() == [("000001", "01", 1, 3)]


def test_completing_needs_a_partial_before_it_or_the_whole_file(books):
    books.set_up()
    assert books.send(1, line(1), complete=True).message.startswith("Nothing to complete")
    books.send(1, line(1))
    assert books.send(1, line(2), complete=True).message.startswith("Nothing to complete")
    assert books.cents() == {(1, 1, 1): 100}


def test_a_dry_run_foretells_each_file_and_writes_nothing(books):
    books.set_up(QUOTA)
    books.send(5, line(1, 10000, "1.1", "6.1"))
    uploads = [ipl(4, line(1, 500, "1.1", "6.1"), line(2, history="0009")), ipl(4, line(1))]

    def everything():
        kept = {path: path.read_bytes() for path in books.root.rglob("*") if path.is_file()}
        return books.state(), books.quotas(), books.audited(), ledger.imports(books.ledger), kept

    before = everything()
    foretold = ledger.dry_run(books.ledger, uploads, ACTOR)
    assert everything() == before
    assert [each.final_status for each in foretold] == ["PARTIAL", "ERROR"]
    for guess, upload in zip(foretold, uploads, strict=True):
        assert vars(books.upload(upload)) | {"import_id": None, "reports": []} == vars(guess)
