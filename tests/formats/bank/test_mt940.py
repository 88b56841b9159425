import pytest

from tests.formats.reading import read, refusal

CREDIT = ":61:2607010701C79,7NTRFB04//BANK1\n:86:REPASSE\nPSP"


def message(*lines, opening=":60F:C260630BRL100,", closing=":62F:C260702BRL179,7"):
    return "\n".join([":20:X", ":25:341/0001/10-0", opening, *lines, closing, "-\n"])


@pytest.mark.parametrize("envelope", ["{}", "{{1:F01BANK}}{{2:O940}}{{4:\n{}}}"])
def test_a_statement_with_or_without_its_envelope(envelope):
    found = read(envelope.format(message(CREDIT).rstrip()))
    assert found.column("account", "date", "amount", "currency", "description", "reference") == [
        ("341/1/100", "2026-07-01", "79.70", "BRL", "REPASSE PSP", "B04")
    ]
    assert (found.covered, found.warnings) == (["2026-07-01..2026-07-02"], [])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("260701D10,N000NONREF", ("2026-07-01", "-10.00", None)),
        ("260701    DL0,5NCHGNONREF//77", ("2026-07-01", "-0.50", "77")),
        ("2612310102RC1,00NTRFA", ("2027-01-02", "-1.00", "A")),
        ("2701021231RD1,00NTRFA", ("2026-12-31", "1.00", "A")),
        ("260701CR1,00NTRFA", ("2026-07-01", "1.00", "A")),
    ],
)
def test_a_line_has_its_booking_day_and_the_sign_of_its_mark(line, expected):
    assert read(message(f":61:{line}")).column("date", "amount", "reference") == [expected]


def test_an_id_that_the_line_width_broke_is_whole_again():
    text = "X" * 58 + " LOTE12"
    [description] = read(message(f":61:260701C1,NTRFA\n:86:{text}\n3456")).column("description")
    assert description.endswith(" LOTE123456")


@pytest.mark.parametrize("line", ["260701C1.000NTRFA", "260701C100NTRFA", "260732C1,NTRFA", "?"])
def test_a_bad_line_is_rejected_alone(line):
    found = read(message(f":61:{line}", CREDIT))
    assert found.problems[0][1].startswith("line 4: ")
    assert found.column("amount") == ["79.70"]


def test_a_balance_that_is_off_covers_no_day():
    found = read(message(CREDIT, closing=":62F:C260702BRL179,9"))
    assert found.covered == []
    assert "line 7: the closing balance is 179.90, but the lines give 179.70" in found.warnings[0]


def test_pages_are_one_statement_and_a_missing_one_is_noticed():
    first = message(CREDIT, closing=":62M:C260701BRL179,7")
    second = message(CREDIT, opening=":60M:C260701BRL179,7", closing=":62F:C260702BRL259,4")
    whole = read(first + second)
    assert (whole.column("amount"), whole.covered) == (["79.70"] * 2, ["2026-07-01..2026-07-02"])
    skipped = second.replace("179,7", "180,7").replace("259,4", "260,4")
    assert read(first).covered == read(second).covered == read(first + skipped).covered == []


def test_a_gap_between_statements_is_reported():
    later = message(opening=":60F:C260709BRL5,", closing=":62F:C260710BRL5,")
    found = read(message(CREDIT) + later)
    assert found.covered == ["2026-07-01..2026-07-02", "2026-07-10..2026-07-10"]
    assert found.warnings == [
        "line 11: this statement opens at 5.00, but the last closed at 179.70"
    ]


def test_a_line_that_the_files_end_may_have_cut_is_rejected():
    found = read(message(CREDIT).partition("ASSE")[0])
    assert (found.problems[0][0], found.covered) == ("unreadable_record", [])


def test_an_interim_report_is_refused():
    assert "MT942" in refusal(message(CREDIT, opening=":34F:BRL0,"))
