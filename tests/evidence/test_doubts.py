from lastro import api
from tests.books import contract, event, line
from tests.formats.bank.files import cnab240, ofx, ofx_line, segment_e, statement_batch
from tests.provider_records import as_json, pix


def warnings(books):
    books.run()
    return api.report(books.workspace, "reconciliation").warnings


def test_a_pix_needs_no_fee_and_another_settlement_does(books):
    books.approve(contract(valid_from="2025-01-01", fee_rate=None, applies_to=[{"method": "pix"}]))
    books.ingest(as_json({"pix": [pix()]}), "pix.json")
    assert warnings(books) == []
    assert books.query("select is_counted, reported_fee from silver.events") == [(True, None)]

    books.send(event())
    [warning] = warnings(books)
    assert warning.startswith("1 settlement(s) bear no fee")


def test_one_account_sent_in_several_formats_is_named_with_its_files(books):
    books.ingest(ofx(ofx_line("60.00"), ofx_line("-5.00", "20260702")), "july.ofx")
    assert warnings(books) == []

    entries = segment_e(60_00), segment_e(-5_00, "02072026"), segment_e(7_00)
    books.ingest(cnab240(statement_batch(*entries)), "july.ret")
    [warning] = warnings(books)
    assert warning.startswith(
        "account 341/1/100 may count 2 line(s) twice, from 2026-07-01 to 2026-07-02: "
    )
    assert "july.ofx (L000001), " in warning
    assert "july.ret (L000002) have" in warning

    books.bank(line("A", "60.00", description="TED"))
    assert "may count 3 line(s) twice" in warnings(books)[0]


def test_overlapping_exports_and_twins_raise_no_doubt(books):
    books.bank(line("A", "60.00"))
    books.bank(line("A", "60.00"), line("A", "60.00"), line("A", "60.00", "B2"))
    books.bank(line("B", "60.00"), line("A", "60.00", date="2026-07-02"))
    assert warnings(books) == []
