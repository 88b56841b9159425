from tests.books import PARTNERS, contract, days_of, event, line
from tests.web.dashboard import text_of

JULY = days_of("2026-07-01", "2026-07-31")
REVERSAL = "L000002:4"


def test_a_person_says_which_line_a_reversal_undoes(books, dashboard):
    books.approve(contract(shares={"A": "100%"}, fee_rate="0%"))
    books.send(event(), event(payment_id="P2", settlement_batch="B2"))
    credits = [line("A", "100.00", name, description=f"<b>TED {name}") for name in ("B1", "B2")]
    books.bank(*credits, line("A", "-100.00", "", description="ESTORNO"), covers=JULY)
    books.run()
    own, other = dashboard.person("finance", "A"), dashboard.person("finance", "B")
    assert "/matching/reversal?line=L000002%3A4" in own.get("/cases/case?id=L000002:4").text
    page = own.text("/matching/reversal", line=REVERSAL)
    assert "it is unclear which line" in page
    assert "<b>TED B2" in page
    other.json("/api/matching/reversal", 404, line=REVERSAL)
    other.call("/api/matching/reverse", {"line": REVERSAL, "undoes": None, "reason": "x"}, 404)

    def say(undoes, seen=None):
        seen = seen or own.json("/api/matching/reversal", line=REVERSAL)["seen"]
        fields = {"line": REVERSAL, "undoes": undoes, "reason": "the bank", "seen": seen}
        return text_of(own.submit("/matching/reverse", **fields))

    before = own.json("/api/matching/reversal", line=REVERSAL)["seen"]
    assert "It undoes L000002:3." in say("L000002:3")
    assert "has changed since you saw it" in say("none", before)
    row = own.text("/reconciliation/row", batch="B2", partner="A")
    for words in ("<b>TED B2 R$ 100.00", "ESTORNO -R$ 100.00", "It undoes L000002:3."):
        assert words in row
    assert "has no credit for this batch" not in row
    say("none")
    assert books.rows("status") == {"B1/A": ("reconciled",), "B2/A": ("reconciled",)}


def test_a_debit_that_says_estorno_is_linked_to_the_negative_batch_that_it_pays(books, dashboard):
    books.approve(contract(shares={"A": "100%"}, fee_rate="0%"))
    books.send(event(), event("refund", "30.00", settlement_batch="B2", event_date="2026-07-02"))
    debit = line("A", "-30.00", "", date="2026-07-02", description="ESTORNO PSP")
    books.bank(line("A", "100.00", description="TED PSP"), debit, covers=JULY)
    books.run()
    assert [case["cause"] for case in books.report("cases")] == ["unclear_reversal"]
    own = dashboard.person("finance", "A")
    row = {"batch": "B2", "partner": "A", "provider": "psp", "currency": "BRL"}
    assert "/matching/row?" in own.get("/reconciliation/row", params=row).text
    seen = own.json("/api/matching/row", **row)["seen"]
    own.submit("/matching/link", line="L000002:3", reason="the refund", seen=seen, **row)
    assert books.rows("confirmed") == {"B1/A": ("100.00",), "B2/A": ("-30.00",)}
    assert books.report("cases") == []


def test_a_payment_that_came_back_shows_its_partner_none_of_the_operators_text(books, dashboard):
    books.approve(contract(), partners=PARTNERS.replace('id = "B"\n', 'id = "B"\npaid_by = "A"\n'))
    books.send(event())
    moves = [("98.00", "TED"), ("-39.20", "PIX SECRETO"), ("39.20", "DEV PIX SECRETO")]
    books.bank(*(line("A", amount, description=text) for amount, text in moves), covers=JULY)
    books.run()
    paid = dashboard.person("partner", "B")
    for path in ("/reconciliation/row", "/api/reconciliation/row"):
        page = paid.text(path, batch="B1", partner="B")
        assert "The bank reversed what was paid" in page
        assert "SECRETO" not in page
    operator = dashboard.person("finance", "A")
    body = {"line": REVERSAL, "undoes": None, "reason": "x"}
    assert "also pays other companies" in operator.call("/api/matching/reverse", body, 400)["error"]
