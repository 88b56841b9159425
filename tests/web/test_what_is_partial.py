"""Whose statement an unclear reversal or a record in quarantine makes partial."""

from tests.books import PARTNERS, contract, days_of, event, line
from tests.web.dashboard import sheets_of

SUMMER = days_of("2026-07-01", "2026-08-31")
UNCLEAR = "1 unclear reversal(s) at the bank may undo what counts as received"
OPERATED = PARTNERS.replace('id = "B"\n', 'id = "B"\npaid_by = "A"\n')


def partial(person, **days):
    found = (person.json("/api/statement", partner=partner, **days) for partner in "ABCD")
    return "".join(each["partner"] for each in found if each["status"] == "partial")


def test_an_unclear_reversal_makes_its_partners_figures_partial(books, dashboard, lastro):
    books.approve(contract(fee_rate="0%"))
    days = {"B0": "2026-07-01", "B1": "2026-07-08", "B2": "2026-07-15"}
    amounts = {"B0": 50, "B1": 100, "B2": 100}
    books.send(
        *(
            event(amount=f"{amounts[b]}.00", payment_id=b, settlement_batch=b, event_date=day)
            for b, day in days.items()
        )
    )
    days["B1"] = "2026-07-09"
    credits = [
        line(partner, f"{amounts[batch] * share // 100}.00", batch, date=day, description="TED")
        for batch, day in days.items()
        for partner, share in (("A", 60), ("B", 40))
    ]
    back = line("A", "-60.00", "", date="2026-07-20", description="ESTORNO TED")
    books.bank(*credits, back, covers=SUMMER)
    books.run()
    finance, own = dashboard.person("finance"), dashboard.person("partner", "A")
    assert books.report("summary")["partial_because"] == [UNCLEAR]
    assert [row["status"] for row in books.report("partners")] == ["partial", "complete"]
    assert partial(finance) == "A"
    assert partial(finance, to="2026-07-07") == ""
    assert partial(finance, to="2026-07-08") == "A"  # Its row is due before the line that paid it.
    for first in ("2026-07-14", "2026-08-01"):
        found = own.json("/api/statement", partner="A", **{"from": first})
        assert found["partial_because"] == [UNCLEAR]
    page = own.text("/statement", partner="A")
    assert "1 unclear reversal at the bank may undo" in page
    assert "Nothing is outstanding" not in page
    proof = sheets_of(own.get("/statement/proof", params={"partner": "A"}))
    assert "1 unclear reversal at the bank may undo" in str(proof)

    here, case = ("-w", books.workspace.root), "L000002:8"
    shown = lastro(*here, "cases", "show", case).out
    assert "date 2026-07-20" in " ".join(shown.split())
    assert "The case counts from 2026-07-09" in shown
    finance.cookies.set("lastro_language", "pt", domain="127.0.0.1")
    page = finance.text("/cases/case", id=case)
    assert "Data 20/07/2026" in page
    assert "O caso conta a partir de 09/07/2026" in page
    lastro(*here, "cases", "accept", case, "--reason", "a customer's")
    assert (partial(finance), books.report("summary")["status"]) == ("", "complete")


def test_a_credit_that_may_be_an_operators_payment_coming_back(books, dashboard):
    books.approve(contract(fee_rate="0%"), partners=OPERATED)
    books.send(event(), event(payment_id="P2", settlement_batch="B2"))
    moves = [line("A", amount, batch) for amount in ("100.00", "-40.00") for batch in ("B1", "B2")]
    back = line("A", "40.00", "", date="2026-07-02", description="DEVOLUCAO SECRETO")
    books.bank(*moves, back, covers=SUMMER)
    books.run()
    finance, paid = dashboard.person("finance"), dashboard.person("partner", "B")
    assert partial(finance) == "AB"

    said = {"line": "L000002:6", "undoes": "L000002:5", "reason": "the bank"}
    seen = finance.json("/api/matching/reversal", line=said["line"])["seen"]
    finance.submit("/matching/reverse", seen=seen, **said)
    assert partial(finance) == ""
    for path, more in (("/statement/proof", {}), ("/reconciliation/row/proof", {"batch": "B2"})):
        sheets = sheets_of(paid.get(path, params={"partner": "B"} | more))
        assert "SECRETO" not in str(sheets)
        rows = [row for sheet in sheets.values() for row in sheet]
        undone = {r[0]: r[3] for r in rows if r[0] in ("Reversed line", "Reversal at the bank")}
        assert undone == {"Reversed line": 40, "Reversal at the bank": -40}


def test_a_record_in_quarantine_makes_partial_only_those_it_could_be_of(books, dashboard, lastro):
    other = contract("K2", shares={"C": "100%"}, applies_to=[{"provider": "other"}])
    books.approve(contract(shares={"B": "100%"}), other, partners=OPERATED)
    nameless = {"contract_id": None, "amount": "x"}
    books.send(
        event(amount="x"),
        event(payment_id="P2", provider="other", **nameless),
        event(payment_id="P3", provider="new", contract_id=None),
        event(payment_id="P4", contract_id="K9"),
    )
    books.bank(line("D", "1.00"), line("D", "x"), line("A", "x"), line("9/9/9", "x"))
    books.run()
    could_be_of = {
        "L000001:1": "AB",
        "L000001:2": "C",
        "L000001:3": "ABCD",
        "L000001:4": "ABCD",
        "L000002:3": "D",
        "L000002:4": "AB",
        "L000002:5": "ABCD",
    }
    finance, cases = dashboard.person("finance"), ("-w", books.workspace.root, "cases")
    lastro(*cases, "accept", *could_be_of, "--reason", "x")
    assert partial(finance) == ""
    for case, partners in could_be_of.items():
        lastro(*cases, "reopen", case, "--reason", "x")
        assert (case, partial(finance)) == (case, partners)
        lastro(*cases, "accept", case, "--reason", "x")
