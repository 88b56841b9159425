from tests.books import contract, event
from tests.core.test_splitting import KNOWN_SPLITS
from tests.pipeline.scenario import money

THIRDS = {"A": "1/3", "B": "1/3", "C": "1/3"}


def test_the_pipeline_gives_the_known_splits(books):
    partners = "".join(f'[[partners]]\nid = "{name}"\n' for name in "ABCDEF")
    contracts = [
        contract(
            f"K{n}",
            shares={p: f"{w}/{sum(weights)}" for p, w in zip("ABCDEF", weights, strict=False)},
            residual=residual.replace("remainder_to", "remainder_to:A"),
        )
        for n, (_, weights, residual, _) in enumerate(KNOWN_SPLITS)
    ]
    books.approve(*contracts, partners=partners)
    books.send(
        *(
            event(amount=money(cents), payment_id=f"P{n}", contract_id=f"K{n}")
            for n, (cents, *_) in enumerate(KNOWN_SPLITS)
        )
    )
    books.run()
    assert books.parts() == [parts for *_, parts in KNOWN_SPLITS]


def test_the_fee_is_the_contracts_or_else_the_reported_one(books):
    only_b = {"A": {"share": "60%", "bears_fee": False}, "B": "40%"}
    books.approve(
        contract("K1", fee_rate="2.5%", fee_fixed="0.39", shares=only_b, residual="remainder_to:A"),
        contract("K2", fee_rate=None),
    )
    books.send(
        event(amount="10.20", fee="9.99"),
        event(payment_id="P2", contract_id="K2", fee="3.00"),
        event(payment_id="P3", contract_id="K2"),
    )
    books.run()
    assert books.parts("fee") == [[0, 26 + 39], [180, 120], [0, 0]]
    bases = books.query("select fee_basis from gold.fact_fees order by record_id")
    assert bases == [("contract",), ("reported",), ("not_stated",)]


def test_the_largest_amount_overflows_nothing(books):
    shares = {"A": "33.3333%", "B": "66.6667%"}
    books.approve(contract(shares=shares, fee_rate="99.9999%", refund_returns_fee=True))
    books.send(event(amount="99999999999.99"), event("refund", "99999999999.98"))
    books.run()
    assert books.parts()[0] == [3333330000000, 6666669999999]
    summary = books.report("summary")
    assert (summary["gross"], summary["fees"]) == ("0.01", "0.01")


def test_partial_refunds_undo_the_split_to_the_cent(books):
    books.approve(contract(shares=THIRDS, refund_returns_fee=True))
    books.send(
        event(), *(event("refund", a, event_ref=a) for a in ("33.33", "33.34", "0.01", "33.32"))
    )
    books.run()
    for column in ("gross", "fee", "provision"):
        parts = books.parts(column)
        assert len(parts) == 5
        assert [sum(own) for own in zip(*parts, strict=True)] == [0, 0, 0]


def test_an_over_reversal_leaves_room_for_the_next(books):
    books.approve(contract())
    steps = [
        ("chargeback_reversal", "1.00"),
        ("refund", "60.00"),
        ("chargeback", "50.00"),
        ("chargeback", "40.00"),
        ("chargeback_reversal", "40.01"),
        ("chargeback_reversal", "15.00"),
    ]
    books.send(
        event(),
        *(
            event(*step, event_ref=str(n), event_date=f"2026-08-0{n + 1}")
            for n, step in enumerate(steps)
        ),
    )
    books.run()
    refused = [verdict == "over_reversal" for verdict in books.verdicts()[1:]]
    assert refused == [True, False, True, False, True, False]
    assert books.report("summary")["gross"] == "15.00"
    assert "only 40.00" in books.report("quarantine")[1]["detail"]


def test_a_reversal_keeps_its_settlements_version_and_follows_its_correction(books):
    books.approve(contract(), contract(valid_from="2026-07-01", shares={"A": "10%", "B": "90%"}))
    books.send(event(), event("refund", "50.00", sale_date="2026-08-01", contract_id="other"))
    books.run()
    assert books.parts() == [[6000, 4000], [-3000, -2000]]
    books.approve(contract(corrects=True, shares={"A": "50%", "B": "50%"}))
    books.run()
    assert books.parts() == [[5000, 5000], [-2500, -2500]]
    assert books.explain()["contract_version_ids"] == ["K1-v3"]


def test_withheld_tax_is_deducted_once_and_only_within_its_month(books):
    books.approve(contract(shares={"A": "100%"}))
    books.send(
        event(),
        event("tax_withholding", "9.00", kind="cbs", sale_date=None),
        event(payment_id="P2", sale_date="2026-05-01"),
    )
    books.run()
    summary = books.report("summary")
    amounts = [summary[name] for name in ("tax_withheld", "expected", "provision", "available")]
    assert amounts == ["9.00", "187.00", "12.00", "181.00"]


def test_a_month_of_refunds_alone_gives_its_provision_back(books):
    books.approve(contract(reference_date="event", fee_rate="0%"))
    books.send(event(sale_date=None), event("refund", sale_date=None, event_date="2026-08-03"))
    books.run()
    assert books.report("summary")["available"] == "0.00"
