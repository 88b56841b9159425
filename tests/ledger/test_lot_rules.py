"""Every row of the matrix of `loteencerra` and `lanencerra`, down to the bytes of its reports."""

from datetime import date

import pytest

from tests.ledger.books import (
    BONDS,
    CHANGES_HEADER,
    LINES_HEADER,
    MONTHLY_HEADER,
    NOW,
    line,
    records,
)

N, S = False, True
FIRST_MONTHLY_LINE = (
    f"{NOW};003AA_20260501.IPL;#1;Imported 2 entries;CT32.LD FILE OK;OK;OK;DONE;1;2/2;4;0.00\n"
)
FIRST_REPORT = LINES_HEADER + (
    f"{NOW};003AA_20260501.IPL;1;00001;#1;0001/0001;OK;OK;OK;OK;000001;000001;OK;OK;SKIP;"
    "Imported;OK\n"
    f"{NOW};003AA_20260501.IPL;2;00002;#1;0001/0001;OK;OK;OK;OK;000001;000001;OK;OK;SKIP;"
    "Imported;OK\n"
)

both_keys = pytest.mark.parametrize("lot_key", ["day", "code"])
# Under "day" only the same file finds a lot again. Under "code" another day's does too.
both_ways_back = pytest.mark.parametrize(("lot_key", "day"), [("day", 1), ("code", 4)])


def with_a_lot(books, loteencerra, lanencerra, lot_key, **options):
    books.set_up(loteencerra=loteencerra, lanencerra=lanencerra, lot_key=lot_key, **options)
    books.send(1, line(1, 100), line(2, 200))


def files_after(day, monthly, lines, changes=()):
    """Every report file, once a second import has been described by its own cells."""
    name = f"003AA_202605{day:02d}"
    head = f"{NOW};{name}.IPL"
    rows = [
        f"{head};{number};{code};#2;0001/0001;OK;{rest}\n"
        for number, (code, rest) in enumerate(lines, start=1)
    ]
    files = {
        "imported/reports/003AA_202605_report.csv": (
            f"{MONTHLY_HEADER}{FIRST_MONTHLY_LINE}{head};#2;{monthly}\n"
        ),
        "imported/reports/003AA_20260501.IPL.REPORT.csv": FIRST_REPORT,
        f"imported/reports/{name}.IPL.REPORT.csv": LINES_HEADER + "".join(rows),
    }
    if changes:
        listed = "".join(f"{head};#2;{change}\n" for change in changes)
        files[f"imported/reports/{name}.IPL.CHANGES.csv"] = CHANGES_HEADER + listed
    if failing := [row for row in rows if row.endswith((";ERROR\n", ";DUPLICATE\n"))]:
        files[f"importError/ERRO_{name}.csv"] = LINES_HEADER + "".join(failing)
    return files


@both_keys
@pytest.mark.parametrize(("loteencerra", "lanencerra"), [(N, N), (S, S), (N, S), (S, N)])
def test_a_new_lot_is_created_with_the_files_day(books, loteencerra, lanencerra, lot_key):
    with_a_lot(books, loteencerra, lanencerra, lot_key)
    assert books.lots() == [("000001", "01", 1, 2)]
    assert books.cents() == {(1, 1, 1): 100, (1, 1, 2): 200}
    assert books.files() == {
        "imported/reports/003AA_202605_report.csv": MONTHLY_HEADER + FIRST_MONTHLY_LINE,
        "imported/reports/003AA_20260501.IPL.REPORT.csv": FIRST_REPORT,
    }


@both_ways_back
def test_nn_refuses_a_file_whose_lot_exists(books, lot_key, day):
    with_a_lot(books, N, N, lot_key)
    before = books.state()
    books.send(day, line(2, 250), line(3, 300))
    why = "LOT already exists — update batch disabled"
    assert books.state() == before
    assert books.files() == files_after(
        day,
        f"{why};CT32.LD FILE OK;OK;ERROR;ERROR;0;0/2;--;--",
        [(code, f"OK;--;--;ERROR;--;--;--;--;{why};ERROR") for code in ("00002", "00003")],
    )


def test_nn_rejects_a_code_that_the_document_already_has(books):
    with_a_lot(books, N, N, "day")
    books.send(4, line(1, 300), line(1, 400))
    assert books.cents() == {(1, 1, 1): 100, (1, 1, 2): 200, (2, 1, 1): 300}
    assert books.files() == files_after(
        4,
        "Imported 1 entries, 1 rejected;CT32.LD FILE OK;OK;OK;PARTIAL;1;1/2;4;0.00",
        [
            ("00001", "OK;OK;OK;000002;000001;OK;OK;SKIP;Imported;OK"),
            ("00001", "OK;--;--;--;--;ERROR;--;--;DUPLICATE_ENTRY — already processed;DUPLICATE"),
        ],
    )


@both_ways_back
def test_ss_replaces_an_entry_by_its_code(books, lot_key, day):
    with_a_lot(books, S, S, lot_key)
    books.send(day, line(2, 123456, BONDS))
    message = "Replaced" if day == 1 else "Replaced an entry of another day (2026-05-01)"
    assert books.lots() == [("000001", f"0{day}", 1, 2)]
    assert books.entries() == {
        (1, 1, 1): (1, "1.1", "7.1", 100),
        (1, 1, 2): (day, "1.2", "7.1", 123456),
    }
    assert books.files() == files_after(
        day,
        "Replaced 1 entries;CT32.LD FILE OK;OK;OK;DONE;1;1/1;5;0.00",
        [("00002", f"OK;OK;OK;000001;000001;OK;OK;SKIP;{message};OK")],
        [f"000001;000001;00002;REPLACE;01;0{day};2.00;1234.56;1.1;1.2;7.1;7.1"],
    )


@both_ways_back
def test_ss_inserts_a_new_code(books, lot_key, day):
    with_a_lot(books, S, S, lot_key)
    books.send(day, line(3, 300))
    assert books.lots() == [("000001", f"0{day}", 1, 3)]
    assert books.files() == files_after(
        day,
        "Imported 1 entries;CT32.LD FILE OK;OK;OK;DONE;1;1/1;4;0.00",
        [("00003", "OK;OK;OK;000001;000001;OK;OK;SKIP;Imported;OK")],
        [f"000001;000001;00003;INSERT;;0{day};;3.00;;1.1;;7.1"],
    )


@both_keys
def test_ns_changes_the_entries_of_its_day_and_leaves_the_lot(books, lot_key):
    with_a_lot(books, N, S, lot_key)
    books.send(1, line(1, 100), line(2, 250), line(3, 300))
    assert books.lots() == [("000001", "01", 1, 3)]
    assert books.cents() == {(1, 1, 1): 100, (1, 1, 2): 250, (1, 1, 3): 300}
    assert books.files() == files_after(
        1,
        "Replaced 1 entries, imported 1;CT32.LD FILE OK;OK;OK;DONE;1;2/3;4;0.00",
        [
            ("00001", "OK;OK;OK;000001;000001;SKIP;OK;SKIP;Unchanged;SKIPPED"),
            ("00002", "OK;OK;OK;000001;000001;OK;OK;SKIP;Replaced;OK"),
            ("00003", "OK;OK;OK;000001;000001;OK;OK;SKIP;Imported;OK"),
        ],
        [
            "000001;000001;00001;SKIP;01;01;1.00;1.00;1.1;1.1;7.1;7.1",
            "000001;000001;00002;REPLACE;01;01;2.00;2.50;1.1;1.1;7.1;7.1",
            "000001;000001;00003;INSERT;;01;;3.00;;1.1;;7.1",
        ],
    )


def test_ns_rejects_the_lines_of_another_day(books):
    with_a_lot(books, N, S, "code")
    before = books.state()
    books.send(4, line(2, 250), line(3, 300))
    why = "Entry day 04 does not match batch reference day 01"
    assert books.state() == before
    assert books.files() == files_after(
        4,
        "Imported 0 entries, 2 rejected;CT32.LD FILE OK;OK;ERROR;ERROR;0;0/2;--;--",
        [(code, f"OK;OK;OK;000001;000001;ERROR;--;--;{why};ERROR") for code in ("00002", "00003")],
    )


def test_ns_takes_any_day_into_a_lot_that_has_none(books):
    with_a_lot(books, N, S, "code")
    for code, no_day in enumerate(["00", "", None], start=3):
        books.sql("UPDATE ct_lote SET diareferencia = :day", day=no_day)
        assert books.send(code + 1, line(code)).final_status == "DONE"
        assert books.lots() == [("000001", no_day, 1, code)]


def test_ns_goes_by_the_documents_day_where_it_has_one(books):
    with_a_lot(books, N, S, "code")
    books.sql("UPDATE ct_documento SET diareferencia = '04'")
    assert books.send(4, line(3)).final_status == "DONE"
    [rejected] = books.send(1, line(4)).rejected_lines
    assert rejected.message == "Entry day 01 does not match batch reference day 04"


@both_ways_back
def test_sn_rejects_a_known_code_and_then_touches_no_lot(books, lot_key, day):
    with_a_lot(books, S, N, lot_key)
    before = books.state()
    books.send(day, line(2, 200))
    why = "Entry code already exists — update entry disabled"
    assert books.state() == before
    assert books.files() == files_after(
        day,
        "Imported 0 entries, 1 rejected;CT32.LD FILE OK;OK;ERROR;ERROR;0;0/1;--;--",
        [("00002", f"OK;OK;OK;000001;000001;ERROR;--;--;{why};ERROR")],
    )


@both_ways_back
def test_sn_inserts_new_codes_and_clears_the_lots_day(books, lot_key, day):
    with_a_lot(books, S, N, lot_key)
    books.send(day, line(2, 250), line(3, 300))
    why = "Entry code already exists — update entry disabled"
    assert books.lots() == [("000001", "00", 1, 3)]
    assert books.cents() == {(1, 1, 1): 100, (1, 1, 2): 200, (1, 1, 3): 300}
    assert books.files() == files_after(
        day,
        "Imported 1 entries, 1 rejected;CT32.LD FILE OK;OK;OK;PARTIAL;1;1/2;4;0.00",
        [
            ("00002", f"OK;OK;OK;000001;000001;ERROR;--;--;{why};ERROR"),
            ("00003", "OK;OK;OK;000001;000001;OK;OK;SKIP;Imported;OK"),
        ],
    )


def three_files(books, **options):
    books.set_up(**options)
    for day, count in ((1, 6), (4, 7), (5, 7)):
        books.send(day, *(line(code, day * 100 + code) for code in range(1, count + 1)))


@pytest.mark.parametrize(("loteencerra", "lanencerra"), [(N, N), (S, S), (N, S), (S, N)])
def test_three_files_that_all_say_lot_1_become_three_lots(books, loteencerra, lanencerra):
    three_files(books, loteencerra=loteencerra, lanencerra=lanencerra)
    assert books.sql("SELECT lote, diareferencia, arquivo_ipl FROM ct_lote ORDER BY lote") == [
        ("000001", "01", "003AA_20260501.IPL"),
        ("000002", "04", "003AA_20260504.IPL"),
        ("000003", "05", "003AA_20260505.IPL"),
    ]
    tail = "CT32.LD FILE OK;OK;OK;DONE;1"
    expected = {
        "imported/reports/003AA_202605_report.csv": MONTHLY_HEADER
        + f"{NOW};003AA_20260501.IPL;#1;Imported 6 entries;{tail};6/6;4;0.00\n"
        + f"{NOW};003AA_20260504.IPL;#2;Imported 7 entries;{tail};7/7;4;0.00\n"
        + f"{NOW};003AA_20260505.IPL;#3;Imported 7 entries;{tail};7/7;4;0.00\n"
    }
    for lot, (day, count) in enumerate(((1, 6), (4, 7), (5, 7)), start=1):
        expected[f"imported/reports/003AA_2026050{day}.IPL.REPORT.csv"] = LINES_HEADER + "".join(
            f"{NOW};003AA_2026050{day}.IPL;{n};0000{n};#{lot};0001/0001;OK;OK;OK;OK;00000{lot};"
            "000001;OK;OK;SKIP;Imported;OK\n"
            for n in range(1, count + 1)
        )
    assert books.files() == expected


def test_by_code_the_three_files_replace_one_another(books):
    three_files(books, loteencerra=S, lanencerra=S, lot_key="code")
    assert books.lots() == [("000001", "05", 1, 7)]
    assert [(row["Message"], row["Entries"]) for row in records(books.monthly())] == [
        ("Imported 6 entries", "6/6"),
        ("Replaced 6 entries, imported 1", "7/7"),
        ("Replaced 7 entries", "7/7"),
    ]
    assert books.balances(4) == {}


def test_an_identical_file_changes_nothing(books):
    with_a_lot(books, S, S, "day")
    before = books.state()
    result = books.send(1, line(1, 100), line(2, 200))
    assert (result.final_status, result.message) == ("DONE", "2 entries unchanged")
    assert books.state() == before


@pytest.mark.parametrize(
    ("documento", "cents", "status"),
    [
        (True, {(1, 7, 1): 100, (1, 8, 1): 200, (1, 8, 2): 300}, "DONE"),
        (False, {(1, 1, 1): 100, (1, 1, 2): 300}, "PARTIAL"),
    ],
)
def test_without_documento_every_line_goes_to_document_1(books, documento, cents, status):
    books.set_up(documento=documento)
    lines = line(1, 100, document=7), line(1, 200, document=8), line(2, 300, document=8)
    assert books.send(1, *lines).final_status == status
    assert books.cents() == cents


@pytest.mark.parametrize(("lot_key", "numbers"), [("day", [1, 2, 3]), ("code", [5, 7, 9])])
def test_each_lot_code_of_a_file_is_a_lot(books, lot_key, numbers):
    books.set_up(lot_key=lot_key)
    assert books.send(1, line(1, lot=5), line(1, lot=7)).lots == 2
    books.send(4, line(1, lot=9))
    assert [int(lot[0]) for lot in books.lots()] == numbers


def test_a_new_month_numbers_its_lots_from_1(books):
    books.set_up(open_periods=["2026-05", "2026-06"])
    books.send(29, line(1))
    books.send(date(2026, 6, 1), line(1))
    assert books.sql("SELECT mes, lote FROM ct_lote ORDER BY mes") == [(5, "000001"), (6, "000001")]
    assert len(records(books.monthly("202606"))) == 1
