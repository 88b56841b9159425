from tests.books import contract, event, line


def test_what_has_been_seen_is_drafted_and_counts_once_a_person_approves(books, lastro):
    books.send(
        event(amount="30.00", partner='re_"1"', fee="0.00"),
        event(amount="70.00", partner="re_2", fee="2.00"),
        event(payment_id="P2", contract_id="typed-elsewhere"),
    )
    books.bank(line("1/2/3", "68.00"), line("1/2/4", "29.99"))
    command = ("-w", books.workspace.root, "contracts")
    shown = lastro(*command, "draft").out
    assert "CHECK: 1 credit(s)" in shown
    assert books.report("reconciliation") == []
    assert lastro(*command, "draft", "--json").json["file"] is None

    assert lastro(*command, "approve", "--all", "--json").json["contracts"] == ["K1-v1"]
    books.run()
    assert books.rows("expected", "status") == {
        'B1/re_"1"': ("30.00", "awaiting_statement"),
        "B1/re_2": ("68.00", "reconciled"),
    }
    assert books.verdicts()[2] == "no_contract"


def test_a_feed_with_no_recipients_is_one_partners_in_each_currency(books, lastro):
    books.approve(contract(applies_to=[{"provider": "other"}]))
    books.send(
        event(contract_id=None, fee="1.00"),
        event("fee", "0.50", contract_id=None, kind="notice"),
        event(contract_id=None, payment_id="P2", currency="USD"),
    )
    command = ("-w", books.workspace.root, "contracts")
    drafted = lastro(*command, "draft", "--json").json
    assert (drafted["partners"], drafted["contracts"]) == (["psp-v1"], ["psp-v1", "psp-USD-v1"])
    lastro(*command, "approve", "--all")
    books.run()
    assert [(row["currency"], row["expected"]) for row in books.report("reconciliation")] == [
        ("BRL", "98.50"),
        ("USD", "100.00"),
    ]


def test_a_typed_partner_keeps_its_terms_when_it_is_offered_an_account(books, lastro):
    partner = '[[partners]]\nid = "A"\nname = "Açaí"\ncnpj = "11222333000181"\nrecipients = ["r"]\n'
    books.approve(contract(shares="as_reported", fee_rate=None), partners=partner)
    books.send(event(partner="r", fee="2.00"))
    books.bank(line("1/2/3", "98.00"))
    command = ("-w", books.workspace.root, "contracts")
    lastro(*command, "draft")
    first, second = lastro(*command, "list", "--json").json["partners"]
    kept = ("name", "cnpj", "recipients")
    assert [second[key] for key in kept] == [first[key] for key in kept]
    assert (second["status"], second["accounts"]) == ("draft", ["1/2/3"])


def test_with_nothing_to_draft_it_says_what_stays_in_quarantine(books, lastro):
    command = ("-w", books.workspace.root, "contracts", "draft")
    assert "nothing to draft" in lastro(*command).out
    books.send(event(amount="x"))
    assert "the 1 event(s) in quarantine" in lastro(*command).out
