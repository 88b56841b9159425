import pytest

from tests.formats.bank.files import ofx, ofx_file, ofx_line, ofx_statement
from tests.formats.reading import read, refusal


def test_a_line_is_in_lastros_spelling_with_its_place_and_text():
    line = ofx_line("-1234,5", REFNUM="B04", NAME="PSP", memo="REPASSE  B04")
    found = read(ofx(line))
    [record] = found.records
    assert (record.number, record.payload) == (10, line.strip())
    assert record.fields == {
        "account": "341/1/100",
        "date": "2026-07-01",
        "amount": "-1234.50",
        "currency": "BRL",
        "description": "PSP REPASSE B04",
        "reference": "B04",
    }
    assert (found.covered, found.warnings) == (["2026-07-01..2026-07-31"], [])


def test_each_amount_has_its_own_decimal_mark_and_scale():
    written = ["74,40", "-3.34", "  -11,76", "1.234,56", "1,234.56", "-12.34000", "+80", "-.5"]
    amounts = ["74.40", "-3.34", "-11.76", "1234.56", "1234.56", "-12.34", "80.00", "-0.50"]
    assert read(ofx(*map(ofx_line, written))).column("amount") == amounts


@pytest.mark.parametrize(("other", "amount"), [("1.00", "1.50"), ("1,00", None), ("1", None)])
def test_three_decimals_are_settled_by_the_other_lines_or_rejected(other, amount):
    record = read(ofx(ofx_line("1.500"), ofx_line(other))).records[0]
    if amount:
        assert (record.fields["amount"], record.problem) == (amount, None)
    else:
        assert "'1.500' is ambiguous" in record.problem[1]


@pytest.mark.parametrize(
    ("tags", "reason", "day"),
    [
        ({"amount": "0.125"}, "invalid_amount", "2026-07-01"),
        ({"amount": "."}, "invalid_amount", "2026-07-01"),
        ({"amount": "1e3"}, "invalid_amount", "2026-07-01"),
        ({"amount": None}, "missing_field", "2026-07-01"),
        ({"amount": "1.00<TRNAMT>2.00"}, "unreadable_record", "2026-07-01"),
        ({"day": "20260701<DTPOSTED>20260702"}, "unreadable_record", None),
        ({"day": "20260231"}, "invalid_date", "20260231"),
        ({"CORRECTFITID": "7"}, "invalid_field", "2026-07-01"),
    ],
)
def test_a_bad_line_is_kept_with_its_account_and_day(tags, reason, day):
    bad, good = read(ofx(ofx_line(**tags), ofx_line())).records
    assert (bad.problem[0], bad.fields["account"]) == (reason, "341/1/100")
    assert (bad.fields.get("date"), good.problem) == (day, None)


@pytest.mark.parametrize("time", ["", "000000", "234000[-3:BRT]", "000000.000[-03:EST]"])
def test_the_day_is_the_one_written_whatever_the_zone(time):
    assert read(ofx(ofx_line(day=f"20260701{time}"))).column("date") == ["2026-07-01"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", ""])
def test_the_bytes_decide_the_encoding_and_line_ends_do_not_matter(encoding, ending):
    text = ofx(ofx_line(memo="CRÉDITO À VISTA"), ofx_line("2.00")).replace("\n", ending)
    found = read(text.encode(encoding))
    assert found.column("description", "amount") == [("CRÉDITO À VISTA", "10.00"), ("PIX", "2.00")]
    assert [record.number for record in found.records] == ([10, 16] if ending else [1, 2])


def test_xml_with_cdata_entities_and_stray_marks():
    memos = ["<![CDATA[A <B> &amp; C]]></MEMO>", "P&G &amp; C&copy", "PIX <Maria> B04", "1 < 2"]
    text = ofx(*(ofx_line(memo=memo) for memo in memos))
    text = '<?xml version="1.0"?><?OFX VERSION="211"?><!-- <STMTTRN> -->' + text[text.index("<") :]
    descriptions = ["A <B> &amp; C", "P&G & C&copy", "PIX <Maria> B04", "1 < 2"]
    assert read(text).column("description") == descriptions


def test_lines_that_lost_their_opening_or_closing_tag_are_read():
    lines = [ofx_line("1.00").replace("</STMTTRN>", ""), ofx_line("2.00")]
    lines.append(ofx_line("3.00").replace("<STMTTRN>", ""))
    assert read(ofx(*lines)).column("amount") == ["1.00", "2.00", "3.00"]


def test_lines_that_share_or_lack_a_fitid_are_all_kept():
    lines = [ofx_line("1.00", FITID="7"), ofx_line("2.00", FITID="7"), ofx_line("3.00", FITID="")]
    assert read(ofx(*lines)).column("amount") == ["1.00", "2.00", "3.00"]


@pytest.mark.parametrize(
    ("tags", "reference"),
    [
        ({"REFNUM": "B1", "CHECKNUM": "55"}, "B1"),
        ({"REFNUM": "000", "CHECKNUM": "55", "FITID": "55"}, "55"),
        ({"CHECKNUM": "0", "FITID": "N1002"}, None),
        ({"CHECKNUM": "20260701003", "FITID": "20260701003"}, None),
    ],
)
def test_the_reference_is_one_that_another_export_repeats(tags, reference):
    assert read(ofx(ofx_line(**tags))).column("reference") == [reference]


@pytest.mark.parametrize("memo", ["SALDO DIA", "Saldo do dia", "S A L D O", "SALDO EM 01/07/2026"])
def test_a_balance_line_is_no_movement(memo):
    found = read(ofx(ofx_line(" . ", memo=memo, FITID="")))
    stated = found.reading.stated
    assert (found.records, stated["set_aside"]) == ([], 1)
    assert (str(stated["credits"]), str(stated["debits"])) == ("0.00", "0.00")
    assert stated["currency"] == "BRL"


def test_a_movement_that_mentions_a_balance_is_kept():
    lines = ofx_line(memo="PIX SALDO DE PEDIDO"), ofx_line(memo="SALDO", NAME="Pix de Maria")
    found = read(ofx(*lines, ofx_line(memo="SALDO REMANESCENTE")))
    assert len(found.column("amount")) == 3
    assert "'SALDO REMANESCENTE' is read as a movement of 10.00" in found.warnings[-1]


def test_balance_lines_are_checked_against_the_movements():
    def with_day_end(amount, ledger="115.00"):
        opening = ofx_line("100.00", "20260630", "SALDO ANTERIOR")
        day_end = ofx_line(amount, memo="SALDO DO DIA")
        after = f"<LEDGERBAL><BALAMT>{ledger}<DTASOF>20260731</LEDGERBAL>"
        return read(ofx(opening, day_end, ofx_line(), ofx_line("5.00", "20260702"), after=after))

    assert (with_day_end("110.00").warnings, len(with_day_end("110.00").covered)) == ([], 1)
    wrong = with_day_end("110.01")
    assert wrong.covered == []
    assert "line 16: the balance of 2026-07-01 is 110.01, but the lines give 110.00" in str(
        wrong.warnings
    )
    assert with_day_end("110.00", ledger="116.00").covered == []
    unmarked = with_day_end("110.00", ledger="11500")
    assert "the balance 11500 has no decimal mark" in unmarked.warnings[0]
    assert len(unmarked.covered) == 1


def test_a_positive_debit_follows_its_sign_and_is_reported():
    found = read(ofx(ofx_line(TRNTYPE="Debit")))
    assert found.column("amount") == ["10.00"]
    assert "line 10: a DEBIT has the positive amount 10.00" in found.warnings[0]


def test_accounts_stay_apart_even_within_one_statement():
    other = (
        "</BANKTRANLIST><BANKACCTFROM><BANKID>1<BRANCHID>2<ACCTID>3</BANKACCTFROM><BANKTRANLIST>"
    )
    payee = ofx_line(FITID="1<BANKACCTTO><BANKID>9<ACCTID>9</BANKACCTTO>")
    found = read(ofx(payee, other, ofx_line(FITID="1"), cur="USD"))
    assert found.column("account", "currency") == [("341/1/100", "USD"), ("1/2/3", "USD")]
    assert found.reading.stated["accounts"] == ["1/2/3", "341/1/100"]


def test_only_currency_and_not_origcurrency_changes_a_lines_currency():
    own = ofx_line(CURRENCY="<CURSYM>USD</CURRENCY>")
    converted = ofx_line(ORIGCURRENCY="<CURSYM>USD</ORIGCURRENCY>")
    assert read(ofx(own, converted)).column("currency") == ["USD", "BRL"]
    unnamed = read(ofx(ofx_line(), cur=""), currency="EUR")
    assert unnamed.column("currency") == ["EUR"]
    assert unnamed.warnings == ["line 7: no currency is named, so it is EUR"]


def test_a_group_that_is_empty_or_written_as_a_leaf_hides_no_field():
    lines = ofx_line(PAYEE="", REFNUM="B1"), ofx_line(CURRENCY="USD", REFNUM="B2")
    assert read(ofx(*lines)).column("reference", "currency") == [("B1", "BRL"), ("B2", "USD")]


def test_a_period_ends_at_the_export_and_one_that_misses_its_lines_is_not_believed():
    early = ofx_file(ofx_statement(ofx_line()), exported="20260710")
    assert read(early).covered == ["2026-07-01..2026-07-10"]
    misdated = read(ofx(ofx_line(), period=("20260804", "20260804")))
    assert misdated.covered == ["2026-07-01..2026-07-01"]
    assert "does not fit its lines" in misdated.warnings[0]


def test_a_file_cut_anywhere_gives_no_wrong_line_and_covers_nothing():
    text = ofx(ofx_line("1234.56", memo="REPASSE B04"), ofx_line("77.70"))
    whole = read(text).column("amount", "description")
    for length in range(text.index("<BANKTRANLIST>"), text.index("</BANKTRANLIST>")):
        found = read(text[:length])
        lines = found.column("amount", "description")
        assert (lines, found.covered) == (whole[: len(lines)], [])
        assert "credits" not in found.reading.stated
        assert "cut short" in str(found.warnings)


def test_exports_joined_end_to_end_are_refused_only_if_they_repeat_lines():
    july, august = ofx(ofx_line()), ofx(ofx_line(day="20260801"), period=("20260801", "20260831"))
    assert len(read(july + august).covered) == 2
    assert "repeats lines of the one at line 7" in refusal(july + july)


def test_a_reply_with_no_statement_is_refused_with_the_banks_words():
    assert "it says 'Senha expirada'" in refusal(ofx_file("<STATUS><MESSAGE>Senha expirada"))
