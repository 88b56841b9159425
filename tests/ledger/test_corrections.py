import pytest
import sqlalchemy as sa

from lastro import ledger
from lastro.core.errors import RefusedError
from tests.ledger.books import ACCOUNTS, BONDS, CAPITAL, CASH, INCOME, QUOTA, line

REPLACING = {"loteencerra": True, "lanencerra": True, "lot_key": "code", "documento": True}


def test_undo_takes_back_imports_one_by_one(books):
    books.set_up(QUOTA, **REPLACING)
    empty = books.state(), books.quotas()
    first = books.send(1, line(1, 100_000, CASH, CAPITAL), line(2, 200))
    after_first, monthly = (books.state(), books.quotas()), books.monthly()
    second = books.send(4, line(2, 250, BONDS), line(3), line(1, document=2), line(1, lot=2))
    with pytest.raises(RefusedError, match=f"undo {second.import_id} first"):
        books.undo(first)
    undone = books.undo(second)
    assert (undone.removed, undone.restored) == (3, 1)
    assert (books.state(), books.quotas()) == after_first
    restored = ledger.account_entries(books.ledger, "003AA", INCOME)
    assert [(each.file_name, each.line) for each in restored] == [("003AA_20260501.IPL", 2)]
    books.undo(first)
    assert (books.state(), books.quotas()) == empty
    assert books.monthly().startswith(monthly)
    details = {"file": "003AA_20260501.IPL", "reason": "wrong file"}
    assert books.audited()[-1] == ("controller", "ledger.undo", details)


def test_after_an_undo_the_file_can_be_sent_again_under_any_flags(books):
    books.set_up()
    books.undo(books.send(1, line(1, 999)))
    assert books.send(1, line(1, 100)).final_status == "DONE"
    assert books.cents() == {(1, 1, 1): 100}


def test_undo_says_why_it_cannot(books):
    books.set_up()
    first, refused, second = books.send(1, line(1)), books.send(1, line(1)), books.send(4, line(1))
    books.undo(first)
    books.close("2026-05")
    for result, why in (
        (first, "already undone"),
        (refused, "wrote nothing"),
        (second, "not open"),
    ):
        with pytest.raises(RefusedError, match=why):
            books.undo(result)
    assert books.cents() == {(2, 1, 1): 100}


def test_undo_returns_no_entry_to_an_account_that_has_left_the_chart(books):
    books.set_up(**REPLACING)
    books.send(1, line(1, 100, BONDS))
    second = books.send(1, line(1, 100, CASH))
    books.set_up(**REPLACING, accounts=[code for code in ACCOUNTS if code != BONDS])
    with pytest.raises(RefusedError, match=r"would return to 1\.2"):
        books.undo(second)


def test_void_takes_one_entry_out_and_restates_the_quota(books):
    books.set_up(QUOTA)
    books.send(1, line(1, 100_000, CASH, CAPITAL))
    books.send(4, line(1, 1_000), line(2, 2_000))
    [restated] = books.void("2", lot="2").restated
    assert (str(restated.old_value), str(restated.new_value)) == ("1.03000000", "1.01000000")
    assert books.cents() == {(1, 1, 1): 100_000, (2, 1, 1): 1_000}
    assert books.audited()[-1][:2] == ("controller", "ledger.void")
    last = ledger.history(books.ledger, "003AA")[-1]
    assert (last.action, str(last.old_value), last.new_value) == ("VOID", "20.00", None)


def test_one_sided_entries_are_voided_together(books):
    books.set_up()
    books.send(1, line(1, 700, CASH, ""), line(2, 700, "", INCOME))
    with pytest.raises(RefusedError, match=r"out of balance by 7\.00 on 2026-05-01"):
        books.void("1")
    assert books.void("1", "2").removed == 2
    assert books.balances() == {}


def test_void_says_why_it_cannot(books):
    books.set_up()
    books.send(1, line(1))
    with pytest.raises(RefusedError, match="has no lot 000002"):
        books.void("1", lot="2")
    with pytest.raises(RefusedError, match="has no entry 00002"):
        books.void("1", "2")
    books.close("2026-05")
    with pytest.raises(RefusedError, match="not open"):
        books.void("1")
    assert books.cents() == {(1, 1, 1): 100}


def test_the_database_itself_keeps_every_replaced_entry(books):
    books.set_up(**REPLACING)
    books.send(1, line(1, 100))
    books.send(1, line(1, 200))
    for statement in ("DELETE FROM ledger_changes", "UPDATE ledger_changes SET codigo = '9'"):
        with pytest.raises(sa.exc.IntegrityError, match="append-only"):
            books.sql(statement)
    assert [row.old_value for row in ledger.history(books.ledger, "003AA")] == [None, 1]
