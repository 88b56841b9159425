"""What real providers add: their own split, no contract id, no version, and varying terms."""

from tests.books import contract, event, line


def split_event(partner, amount, type="settlement", **fields):
    return event(type, amount, partner=partner, **fields)


def test_a_providers_split_is_regrouped_and_a_wrong_one_is_a_difference_with_its_cause(books):
    books.approve(contract(shares={"A": "50%", "B": "40%", "C": "10%"}))
    books.send(
        split_event("re_a", "55.00", fee="2.00"),
        split_event("re_b", "45.00", fee="0.00", settlement_batch="B2", event_date="2026-07-02"),
    )
    books.bank(line("A", "53.00"), line("B", "45.00", "B2"))
    books.run()
    assert books.rows("due_date", "expected", "difference") == {
        "B1/A": ("2026-07-01", "49.00", "4.00"),
        "B1/C": ("2026-07-01", "9.80", None),
        "B2/B": ("2026-07-02", "39.20", "5.80"),
    }
    assert books.explain()["causes"] == [{"cause": "wrong_split", "amount": "4.00"}]
    assert books.explain("B", "B2")["causes"] == [
        {"cause": "wrong_split", "amount": "5.00"},
        {"cause": "fee_below_contract", "amount": "0.80"},
    ]


def test_a_split_waits_for_all_its_partners_and_conflicts_with_a_whole_settlement(books):
    books.approve(contract())
    books.send(
        split_event("re_a", "60.00"),
        split_event("re_new", "40.00"),
        split_event("A", "100.00", payment_id="P2"),
        event(payment_id="P2"),
    )
    books.run()
    assert books.verdicts() == ["incomplete_split", "unknown_partner", "conflict", "conflict"]
    assert len(books.report("quarantine")) == 4
    books.approve(partners='[[partners]]\nid = "B"\nrecipients = ["re_new"]\n')
    books.run()
    assert books.parts() == [[6000], [4000]]


def test_as_reported_trusts_the_providers_split_and_fees_and_says_so(books, lastro):
    books.approve(contract(shares="as_reported", fee_rate=None))
    books.send(
        split_event("re_a", "9.27", fee="0.00"),
        split_event("re_b", "21.63", fee="1.55"),
        split_event("re_b", "0.40", "fee", kind="anticipation"),
        split_event("re_b", "21.63", "chargeback", fee="-1.55", settlement_batch="B2"),
    )
    books.run()
    assert books.rows("expected") == {"B1/A": ("9.27",), "B1/B": ("19.68",), "B2/B": ("-20.08",)}
    assert (books.report("summary")["as_reported"], books.explain()["as_reported"]) == (
        ["K1"],
        True,
    )
    assert (
        "provider's split under K1" in lastro("-w", books.workspace.root, "report", "summary").out
    )


def test_as_reported_one_partner_may_give_back_the_whole_instalment_and_no_more(books):
    books.approve(contract(shares="as_reported", fee_rate=None))
    books.send(
        split_event("re_a", "60.00"),
        split_event("re_b", "40.00"),
        split_event("re_a", "90.00", "chargeback", settlement_batch="B2"),
        split_event("re_b", "10.01", "refund", settlement_batch="B3", event_ref="1"),
        split_event("re_b", "10.00", "refund", settlement_batch="B3", event_ref="2"),
    )
    books.run()
    assert books.rows("gross", "provision") == {
        "B1/A": ("60.00", "3.60"),
        "B1/B": ("40.00", "2.40"),
        "B2/A": ("-90.00", "-5.40"),
        "B3/B": ("-10.00", "-0.60"),
    }
    [refused] = books.report("quarantine")
    assert refused["detail"] == "only 10.00 of the settlement is left to take back"


def test_the_most_specific_rule_in_force_finds_the_contract(books):
    nameless = [
        event(payment_id="P1"),
        event(payment_id="P2", order_id="LOJA_1-77"),
        event(payment_id="P3", order_id="LOJAx1-77", sale_date="2025-01-01"),
        event("capture", payment_id="P4", partner="re_c"),
        event(payment_id="P4"),
        event(payment_id="P5", order_id="loja_1-1", method="pix"),
    ]
    books.send(*({k: v for k, v in each.items() if k != "contract_id"} for each in nameless))
    books.run()
    assert set(books.verdicts()) == {"missing_field"}
    books.approve(
        contract("ANY", applies_to=[{"provider": "psp"}]),
        contract(
            "SHOP",
            valid_from="2020-01-01",
            applies_to=[{"provider": "psp", "order_id": "LOJA_1-*"}],
        ),
        contract("PIX", applies_to=[{"source": "events-jsonl", "method": "PIX"}]),
        contract("SELLER", applies_to=[{"provider": "psp", "partners": ["C"]}]),
    )
    books.run()
    found = (
        "select coalesce(reason, contract_version_id) from silver.current_events order by record_id"
    )
    assert [name for (name,) in books.query(found)] == [
        *("ANY-v1", "SHOP-v1", "no_contract", "SELLER-v1", "SELLER-v1", "ambiguous_contract")
    ]


def test_a_record_with_no_version_follows_its_latest_observation(books):
    def seen(payment, day, fingerprint="x", **fields):
        return event(
            payment_id=payment, event_date=f"2026-07-0{day}", fingerprint=fingerprint, **fields
        )

    books.approve(contract())
    books.send(seen("P1", 1), seen("P1", 1), seen("P1", 2), seen("P1", 1))
    books.send(
        seen("P2", 2, observed_at="2026-07-01T23:00:00-03:00"),
        seen("P2", 1, observed_at="2026-07-02T01:00:00Z"),
    )
    books.send(seen("P3", 1), seen("P3", 1, "y"))
    books.run()
    assert books.verdicts() == [
        *("history", "duplicate", "history", "counted"),
        *("counted", "history"),
        *("conflict", "conflict"),
    ]


def test_terms_that_vary(books):
    fees = [
        {"method": "card", "installments": "2-6", "fee_rate": "4%"},
        {"method": "boleto", "fee_fixed": "3.00"},
    ]
    fixed = {"A": "100%", "B": {"amount": "10.00"}}
    platform_pays = {
        "A": "50%",
        "B": {"share": "50%", "bears_fee": False, "bears_chargeback": False},
    }
    books.approve(
        contract("K1", fees=fees, shares={"A": "100%"}, accepted_fees=["anticipation"]),
        contract("K2", shares=fixed),
        contract("K3", shares=platform_pays, split_base="net"),
    )
    books.send(
        event(payment_id="P1", method="CARD", installments=6),
        event(payment_id="P2", method="card", installments=7),
        event(payment_id="P3", method="boleto"),
        event("fee", "1.50", payment_id="P3", kind="anticipation", contract_id=None),
        event("fee", "9.00", payment_id="P3", kind="rent"),
        event(payment_id="P4", contract_id="K2"),
        event("refund", "50.00", payment_id="P4"),
        event(amount="9.99", payment_id="P5", contract_id="K2"),
        event(payment_id="P6", contract_id="K3"),
        event("chargeback", "30.00", payment_id="P6"),
    )
    books.run()
    assert books.parts("fee")[:4] == [[400], [200], [300], [150]]
    assert books.parts()[4:] == [[9000, 1000], [-4500, -500], [5100, 4900], [-3000, 0]]
    assert books.verdicts()[7] == "amount_too_small"
    assert [(row["kind"], row["amount"]) for row in books.report("movements")] == [
        ("rent", "-9.00")
    ]


def test_an_unknown_movement_keeps_its_amount_and_moves_no_expected_credit(books):
    books.approve(contract())
    books.send(
        event(), event("movement", "-7.77", kind="new_thing", payment_id=None, contract_id=None)
    )
    books.run()
    assert [(row["kind"], row["amount"]) for row in books.report("movements")] == [
        ("new_thing", "-7.77")
    ]
    assert books.report("summary")["expected"] == "98.00"
    assert "provider_movement" in [item["kind"] for item in books.explain()["evidence"]]
