from datetime import date

import pytest

from tests.books import ACCOUNTS, contract, event, line

JULY = (date(2026, 7, 1), date(2026, 7, 31))


@pytest.fixture
def books(books):
    books.approve(contract(shares={"A": "100%"}, fee_rate="0%"))
    return books


def batches(books, *names, **fields):
    books.send(*(event(payment_id=name, settlement_batch=name, **fields) for name in names))


def test_a_line_matches_by_identifier_and_never_by_amount(books):
    cases = {
        "R1": (line("A", "100.00", "r1"), True),
        "W1": (line("A", "100.00", "", description="TED w1/psp"), True),
        "W2": (line("A", "100.00", "", description="TED W22 XW2 W2_1"), False),
        "a.b+(1)": (line("A", "100.00", "", description="TED A.B+(1) X"), True),
        "a.c-2": (line("A", "100.00", "", description="TED AXC-2"), False),
        "LOTE": (line("A", "100.00", "", description="pago: lote."), True),
        "AÇÃO": (line("A", "100.00", "", description="pago: ação."), True),
        "12345": (line("A", "100.00", "", description="DOC 12345"), False),
        "54321": (line("A", "100.00", "54321"), True),
        "123456": (line("A", "100.00", "", description="DOC 123456"), True),
        "2026-07-01": (line("A", "100.00", "", description="PIX 2026-07-01"), False),
        "D1": (line("A", "-100.00", "", description="TARIFA D1"), False),
        "E5": (line("A", "100.00", "E5", date="2026-06-26"), True),
        "E6": (line("A", "100.00", "E6", date="2026-06-25"), False),
        "L30": (line("A", "100.00", "L30", date="2026-07-31"), True),
        "L31": (line("A", "100.00", "L31", date="2026-08-01"), False),
        "U1": (line("A", "100.00", "U1", currency="USD"), False),
        "O1": (line("B", "100.00", "O1"), False),
        "T1": (line("A", "100.00", "T1", description="T1 e T2"), False),
        "T2": (line("A", "100.00", "", description="TED"), False),
    }
    batches(books, *cases)
    books.bank(*(text for text, _ in cases.values()))
    books.run()
    matched = {row: status == "reconciled" for row, (status,) in books.rows("status").items()}
    assert matched == {f"{batch}/A": is_matched for batch, (_, is_matched) in cases.items()}
    reasons = {row["reference"]: row["reason"] for row in books.report("unmatched")}
    assert (reasons["T1"], reasons["O1"]) == ("names_several_rows", "names_no_row")


def test_an_id_inside_a_longer_id_names_nothing(books):
    longer = ["{}-2", "{}/2", "{}.2", "{}:2", "{}#A1", "{}\u20132", "{}-A", "{}.EXTRA", "{}-PSP-2"]
    longer += ["2-{}", "2026/{}", "7A+{}", "SP-{}", "X.{}", "{}-PSPX"]
    apart = ["REPASSE-{}", "LOTE:{}.", "{} - MARCO", "ID:{}", "({})", "{}/PSP", "12 {} 3"]
    forms = {f"B{n:02}": form for n, form in enumerate(longer + apart)}
    texts = [form.format(name) for name, form in forms.items()]
    known = ["K1", "K1-2", "K2", "ANT-K2", "K3", "K3 B", "K4", "K4-2"]
    texts += ["K1-2", "ANT-K2", "K3 B", "K4 E K4-2"]
    batches(books, *forms, *known)
    books.bank(*(line("A", "100.00", "", description=f"TED {text}") for text in texts))
    books.run()
    assert {match["settlement_batch"] for match in books.report("matches")} == {
        *(name for name, form in forms.items() if form in apart),
        *("K1-2", "ANT-K2", "K3 B"),
    }


def test_a_debit_that_names_a_negative_batch_in_its_text_pays_it_if_it_is_equal(books):
    batches(books, "B1")
    refund = {"payment_id": "B1", "event_date": "2026-07-02"}
    books.send(
        *(event("refund", "30.00", settlement_batch=n, event_ref=n, **refund) for n in ("N1", "N2"))
    )
    debits = {"DEBITO PSP N1": "-30.00", "TARIFA N2": "-3.00", "TARIFA B1": "-100.00"}
    books.bank(*(line("A", amount, "", description=text) for text, amount in debits.items()))
    books.run()
    assert [(m["settlement_batch"], m["amount"]) for m in books.report("matches")] == [
        ("N1", "-30.00")
    ]


def test_an_equal_amount_is_only_a_suggestion(books):
    batches(books, "B1")
    books.bank(line("A", "100.00", ""), line("999/9/9", "100.00"), covers=JULY)
    books.run()
    assert books.rows("status", "confirmed", "difference") == {"B1/A": ("unmatched", None, None)}
    assert [(row["reason"], row["suggested_batch"]) for row in books.report("unmatched")] == [
        ("names_no_row", "B1"),
        ("account_has_no_partner", None),
    ]
    assert books.report("summary")["confirmed"] is None


def test_overlapping_exports_add_nothing_and_twin_transfers_are_two(books):
    batches(books, "B1")
    half = line("A", "50.00")
    books.bank(half, half)
    books.bank(half.replace("341/1/100", "0341/0001/10-0"), half, line("A", "-1.00", "fee"))
    books.run()
    assert books.rows("status", "confirmed") == {"B1/A": ("reconciled", "100.00")}
    assert [(row["accepted"], row["duplicate"]) for row in books.report("loads")[1:]] == [
        (2, 0),
        (1, 2),
    ]


@pytest.mark.parametrize(
    ("lines", "covers", "status"),
    [
        ([], ("09-04", "09-08"), "missing_credit"),
        ([], ("09-04", "09-07"), "awaiting_statement"),  # Monday the 7th is a holiday.
        ([], ("09-05", "09-30"), "awaiting_statement"),
        ([("-1.00", "2026-09-04"), ("-1.00", "2026-09-08")], None, "missing_credit"),
        ([("x", "2026-09-08")], ("09-01", "09-30"), "awaiting_statement"),
        ([("x", "2026-09-09")], ("09-01", "09-30"), "missing_credit"),
        ([("1.00", "someday")], ("09-01", "09-30"), "awaiting_statement"),
        ([("1.00", "2026-09-05")], ("09-01", "09-30"), "unmatched"),
    ],
)
def test_a_credit_is_missing_only_on_days_that_a_statement_covers(books, lines, covers, status):
    batches(books, "B1", event_date="2026-09-04")
    covers = covers and tuple(date.fromisoformat(f"2026-{day}") for day in covers)
    rows = (line("A", amount, "", date=day) for amount, day in lines)
    books.bank(*rows, covers=covers, account=ACCOUNTS["A"])
    books.run()
    unknown = ("0.00", "-100.00") if status == "missing_credit" else (None, None)
    assert books.rows("status", "confirmed", "difference") == {"B1/A": (status, *unknown)}


def test_every_account_must_be_covered_and_a_new_one_leaves_the_past_matched(books):
    batches(books, "B1", "B2")
    books.bank(line("A", "100.00"), covers=JULY)
    books.approve(partners='[[partners]]\nid = "A"\naccounts = ["1/2/3"]\n')
    books.run()
    assert books.rows("status") == {"B1/A": ("reconciled",), "B2/A": ("missing_credit",)}
    dated = '{ account = "1/2/3", valid_from = 2026-07-02 }'
    books.approve(partners=f'[[partners]]\nid = "A"\naccounts = [{dated}]\n')
    books.run()
    assert books.rows("status") == {"B1/A": ("reconciled",), "B2/A": ("awaiting_statement",)}


def test_a_statement_of_one_account_covers_no_other(books):
    batches(books, "B1")
    books.bank(line("B", "1.00"), covers=JULY, account=ACCOUNTS["A"])
    books.run()
    assert books.rows("status") == {"B1/A": ("awaiting_statement",)}


@pytest.mark.parametrize(
    ("debit", "third", "fourth"),
    [
        (None, ("-70.00", "0.00", "carried_forward"), ("-100.00", "0.00")),
        ("-30.00", ("-70.00", "-30.00", "reconciled"), ("-70.00", "0.00")),
        ("-100.00", ("-70.00", "-100.00", "reconciled"), ("0.00", "60.00")),
        ("-90.00", ("-70.00", "-100.00", "difference"), ("0.00", "60.00")),
    ],
)
def test_a_debt_is_carried_until_a_batch_or_a_debit_pays_it(books, debit, third, fourth):
    def on(n):
        return {"settlement_batch": f"B{n}", "event_date": f"2026-07-0{n}", "event_ref": str(n)}

    books.send(
        event(**on(1)),
        event("refund", "70.00", **on(2)),
        event("refund", "30.00", **on(3)),
        event(amount="60.00", payment_id="P2", **on(4)),
        event(amount="50.00", payment_id="P3", **on(5)),
        event(provider="other", **on(6)),
    )
    if debit:
        books.bank(line("A", debit, "B3"))
    books.run()
    rows = books.rows("carried_in", "payable", "status")
    assert rows["B2/A"] == ("0.00", "0.00", "carried_forward")
    assert (rows["B3/A"], rows["B4/A"][:2]) == (third, fourth)
    assert rows["B5/A"][1] == {None: "10.00", "-30.00": "40.00"}.get(debit, "50.00")
    assert rows["B6/A"][:2] == ("0.00", "100.00")
