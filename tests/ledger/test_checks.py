"""Files that are refused whole, and lines that are rejected alone."""

from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro import ledger
from lastro.store.settings import parse_settings
from tests.ledger.books import (
    ACCOUNTS,
    BONDS,
    CASH,
    INCOME,
    LINES_HEADER,
    NOW,
    Books,
    ipl,
    line,
    records,
)

TWO_LINES = (line(1), line(2))
OPENING = 'opening = { date = 2026-05-03, balances = "opening.csv" }\n'


def dated(name, *days):
    text = "".join(f"{day}{line(code)}\n" for code, day in enumerate(days, start=1))
    return ledger.Upload(name, text.encode())


def with_ct32(text):
    return replace(ipl(5, *TWO_LINES), ct32=text.encode())


OK = "CT32.LD FILE OK"
REFUSALS = [
    (
        dated("003AA_20260505.IPL", "260505", "260506"),
        "The file has more than one date: 2026-05-05 (line 1), 2026-05-06 (line 2)",
        (OK, "ERROR", "--"),
    ),
    (
        dated("003AA_20260605.IPL", "260505", "260505"),
        "The lines are dated 2026-05-05, but the file name says 2026-06-05",
        (OK, "ERROR", "--"),
    ),
    (ipl(9, *TWO_LINES), "2026-05-09 is not a business day", (OK, "ERROR", "--")),
    (
        ipl(3, *TWO_LINES),
        "2026-05-03 is not after the opening balances of 2026-05-03",
        (OK, "ERROR", "--"),
    ),
    (
        with_ct32("009ZZ;0001;0001"),
        "CT32.LD: fund 003AA is not listed: add a line such as 003AA;EMPRESA;FILIAL",
        ("FUND NOT LISTED", "--", "--"),
    ),
    (
        with_ct32("003AA;0002;0001"),
        "Company 0002/0001, which CT32.LD names, is not set up",
        (OK, "--", "--"),
    ),
]


def assert_refused(books, upload, message, columns, month="202605"):
    before = books.state()
    result = books.upload(upload)
    assert (result.final_status, result.message) == ("ERROR", message)
    assert books.state() == before
    last = list(records(books.monthly(month))[-1].values())
    assert last[3:] == [message, *columns, "ERROR", "0", "0/2", "--", "--"]
    files = books.files()
    report = files[f"imported/reports/{upload.name}.REPORT.csv"]
    assert [(row["Message"], row["Status"]) for row in records(report)] == [(message, "ERROR")] * 2
    assert files[f"importError/ERRO_{upload.name[:-4]}.csv"] == report


@pytest.mark.parametrize(("upload", "message", "columns"), REFUSALS)
def test_a_refused_file_leaves_the_ledger_and_says_why(books, upload, message, columns):
    books.write("opening.csv", "account;balance\n1.1;5.00\n6.1;-5.00\n")
    books.set_up(OPENING, business_days_only=True)
    books.send(4, *TWO_LINES)
    assert_refused(books, upload, message, columns)


def test_a_period_that_is_not_open_refuses_the_file(books):
    books.set_up()
    june = ipl(date(2026, 6, 1), *TWO_LINES)
    assert_refused(books, june, "Period 2026-06 is not open", (OK, "ERROR", "--"), "202606")


def test_a_holiday_is_refused_only_under_business_days_only(books):
    books.set_up(business_days_only=True)
    assert books.send(1, line(1)).message == "2026-05-01 is not a business day"
    books.set_flags(business_days_only=False)
    assert books.send(1, line(1)).final_status == "DONE"


def test_a_local_holiday_is_no_business_day(books):
    books.set_up(business_days_only=True)
    settings = parse_settings(b'holidays = ["04/05"]', "lastro.toml")
    local = Books(replace(books.workspace, settings=settings))
    assert local.send(4, line(1)).message == "2026-05-04 is not a business day"
    assert local.send(5, line(1)).final_status == "DONE"


def test_with_no_ct32_the_file_is_refused(books):
    books.set_up()
    books.send(4, *TWO_LINES)
    (books.root / "CT32.LD").unlink()
    message = "CT32.LD was not found beside the file or in the ledger root"
    assert_refused(books, ipl(5, *TWO_LINES), message, ("NOT FOUND", "--", "--"))


def test_the_ct32_beside_the_file_wins_and_a_file_is_never_in_two_companies(books):
    books.set_up()
    first = books.send(1, line(1))
    other = Books(books.workspace, empresa="0002")
    other.set_up(funds=["003AA"])
    books.ledger.root.put("CT32.LD", b"003AA;0001;0001")
    books.write("ct32.ld", "003aa;2;1\r\n")
    upload = ledger.read_upload(books.save(1, line(1, 700)))
    assert books.upload(upload).message == (
        f"This file is in the books of another company: undo import {first.import_id} first"
    )
    books.undo(first)
    books.upload(upload)
    assert (books.cents(), other.cents()) == ({}, {(1, 1, 1): 700})


def test_a_file_with_no_lines_says_so_in_its_errors(books):
    books.set_up()
    result = books.upload(ledger.Upload("003AA_20260501.IPL", b"\r\n  \r\n\x1a"))
    assert (result.final_status, result.message) == ("ERROR", "The file has no lines")
    assert books.files()["importError/ERRO_003AA_20260501.csv"] == LINES_HEADER + (
        f"{NOW};003AA_20260501.IPL;--;--;#1;0001/0001;OK;--;--;--;--;--;--;--;--;"
        "The file has no lines;ERROR\n"
    )


def test_a_file_that_is_not_text_is_refused(books):
    books.set_up()
    result = books.upload(ledger.Upload("003AA_20260501.IPL", b"\xff\xfe2\x00\x00\xd8"))
    assert result.final_status == "ERROR"
    assert "line 1: this is not UTF-8, UTF-16 or Windows-1252 text" in result.message


def amount(text):
    return f"260501{line(2)[:57]}{text:>17}0001"


BAD_LINES = [
    (amount(""), "EntryStatus", "Amount (columns 64-80) is missing"),
    (amount("0" * 17), "EntryStatus", f"Amount '{'0' * 17}' (columns 64-80) is not above zero"),
    (
        amount("00000000000012,34"),
        "EntryStatus",
        "Amount '00000000000012,34' (columns 64-80) is not 17 digits",
    ),
    (
        amount("-0000000000001234"),
        "EntryStatus",
        "Amount '-0000000000001234' (columns 64-80) is not 17 digits",
    ),
    (f"260532{line(2)}", "Calendar", "Date '260532' (columns 1-6) is not a date as YYMMDD"),
    (f'260501=A;"1"{line(2)[6:]}', "Batch", """Lot '=A;"1"' (columns 7-12) is not 6 digits"""),
    (f"260501{line(2, 5, '', '')}", "Account", "Debit and credit accounts are both blank"),
    (f"260501{line(2, 5, '9.9')}", "Account", "Debit account 9.9 is not in the chart of accounts"),
    (
        f"260501{line(2, 5, CASH, '7')}",
        "Account",
        "Credit account 7 is a parent account, which takes no entries",
    ),
    (
        f"260501{line(2, 5, '1.1  7')}",
        "Account",
        "Debit '1.1  7              ' (columns 24-43) is not one account code: "
        "the line's columns may have shifted",
    ),
    (f"260501{line(2, history='0009')}", "History", "History 0009 is not a known history"),
    (f"260501{line(2)[:-1]}", "History", "History 000 is not a known history"),
    (f"260501{line(2, text=chr(0))}", "EntryStatus", "Column 85 is not readable text"),
]


def test_a_malformed_line_is_named_and_the_others_go_on(books):
    books.set_up(loteencerra=True, lanencerra=True)
    for bad, column, message in BAD_LINES:
        text = f"260501{line(1, 100)}\n\n{bad}\n260501{line(3, 300)}\n"
        result = books.upload(ledger.Upload("003AA_20260501.IPL", text.encode()))
        assert result.final_status == "PARTIAL"
        assert books.cents() == {(1, 1, 1): 100, (1, 1, 3): 300}
        first, rejected, last = records(books.report(1))
        assert [row["LineNo"] for row in (first, rejected, last)] == ["1", "3", "4"]
        assert [name for name, cell in rejected.items() if cell == "ERROR"] == [column, "Status"]
        assert rejected["Message"] == message
        assert records(books.files()["importError/ERRO_003AA_20260501.csv"]) == [rejected]


def test_a_line_that_lost_or_gained_a_character_never_books_another_amount(workspace):
    books = Books(workspace)
    books.set_up(loteencerra=True, lanencerra=True)
    sound = f"260501{line(2, 123456, text='Taxa')}"

    @settings(max_examples=60)
    @given(st.integers(0, 83), st.sampled_from(["", "", "07", "0 ", " 0", "é", "\t"]))
    def check(at, typed):
        text = f"260501{line(1, 100)}\n{sound[:at]}{typed}{sound[at + 1 :]}\n"
        result = books.upload(ledger.Upload("003AA_20260501.IPL", text.encode()))
        assert books.cents().pop((1, 1, 1)) == 100
        assert set(books.cents().values()) <= {100, 123456}
        books.undo(result)

    check()


def test_a_malformed_lines_date_does_not_refuse_the_file(books):
    books.set_up()
    text = f"260501{line(1)}\n26051{line(2)}\n"
    assert books.upload(ledger.Upload("003AA_20260501.IPL", text.encode())).rejected == 1
    assert books.cents() == {(1, 1, 1): 100}
    assert [row["Calendar"] for row in records(books.report(1))] == ["OK", "--"]


@pytest.mark.parametrize("faulty", [line(2, 0), line(2, history=""), line(2, 5, "", "")])
def test_a_second_date_refuses_the_file_even_on_a_line_with_another_fault(books, faulty):
    books.set_up()
    upload = ledger.Upload("003AA_20260501.IPL", f"260501{line(1)}\n260504{faulty}\n".encode())
    message = "The file has more than one date: 2026-05-01 (line 1), 2026-05-04 (line 2)"
    assert_refused(books, upload, message, (OK, "ERROR", "--"))


def test_a_shifted_line_does_not_take_a_sound_lines_code(books):
    books.set_up()
    # Its entry code has lost a zero, and so reads 00021.
    result = books.send(1, line(2)[:12] + line(2)[13:], line(21, 500))
    assert [(each.line, each.status) for each in result.rejected_lines] == [(1, "ERROR")]
    assert books.cents() == {(1, 1, 21): 500}


def test_a_malformed_lines_lot_code_does_not_refuse_the_file(books):
    books.set_up(loteencerra=True, lanencerra=True)
    books.send(1, line(1), line(2))
    assert books.send(1, line(1, 500), line(2, lot=77)[:40]).final_status == "PARTIAL"
    assert books.cents() == {(1, 1, 1): 500, (1, 1, 2): 100}


def test_the_errors_file_goes_once_the_file_is_done(books):
    books.set_up(loteencerra=True, lanencerra=True)
    books.send(1, line(1), line(2, history="0009"))
    assert "importError/ERRO_003AA_20260501.csv" in books.files()
    books.send(1, line(1), line(2))
    assert "importError/ERRO_003AA_20260501.csv" not in books.files()


def test_a_file_whose_every_line_fails_makes_no_lot(books):
    books.set_up()
    assert books.send(1, line(1, history="0009")).final_status == "ERROR"
    assert books.lots() == []
    assert books.send(1, line(1)).final_status == "DONE"


def test_an_account_may_leave_out_its_punctuation_unless_that_is_ambiguous(books):
    books.set_up(accounts=[*ACCOUNTS, "1.3.11", "1.31.1"])
    result = books.send(1, line(1, 100, "12", "71"), line(2, 100, "1311"))
    assert books.entries() == {(1, 1, 1): (1, "1.2", "7.1", 100)}
    assert [each.message for each in result.rejected_lines] == [
        "Debit account 1311 could be 1.3.11 or 1.31.1: write its punctuation"
    ]


def test_one_sided_entries_go_in_only_if_their_document_balances(books):
    books.set_up(documento=True)
    result = books.send(
        1,
        line(1, 700, CASH, ""),
        line(2, 300, BONDS, ""),
        line(3, 1000, "", INCOME),
        line(1, 700, CASH, "", document=2),
        line(2, 699, "", INCOME, document=2),
        line(3, 5, document=2),
    )
    assert books.cents() == {(1, 1, 1): 700, (1, 1, 2): 300, (1, 1, 3): 1000, (1, 2, 3): 5}
    why = (
        "One-sided entries of document 000002 would not balance on 2026-05-01: "
        "debits exceed credits by 0.01"
    )
    assert [(each.line, each.message) for each in result.rejected_lines] == [(4, why), (5, why)]


def test_a_rejected_side_takes_its_other_side_with_it(books):
    books.set_up()
    result = books.send(1, line(1, 700, CASH, ""), line(2, 700, "", "9.9"), line(3))
    assert [each.line for each in result.rejected_lines] == [1, 2]
    assert books.cents() == {(1, 1, 3): 100}


def test_replacing_one_side_of_another_days_pair_is_rejected(books):
    books.set_up(loteencerra=True, lanencerra=True, lot_key="code")
    books.send(1, line(1, 700, CASH, ""), line(2, 700, "", INCOME))
    result = books.send(4, line(1, 50), line(3, 60))
    assert [each.line for each in result.rejected_lines] == [1]
    assert books.cents() == {(1, 1, 1): 700, (1, 1, 2): 700, (1, 1, 3): 60}
