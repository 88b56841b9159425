"""Reversals that come before their settlement, or whose sale was before the workspace starts."""

from dataclasses import replace
from datetime import date

from tests.books import contract, event


def test_the_capture_stands_in_until_the_settlement_arrives(books):
    books.approve(contract(refund_returns_fee=True))
    books.send(
        event("capture", "200.00", installments=2),
        event("refund", "30.00", installment=2, contract_id="unheard of", sale_date=None),
        event("refund", "170.01", installment=2, event_ref="too much"),
        event("refund", "1.00", installment=3),
    )
    books.run()
    assert books.verdicts() == ["counted", "counted", "over_reversal", "original_missing"]
    assert (books.parts(), books.parts("fee")) == ([[-1800, -1200]], [[-36, -24]])
    assert books.report("quarantine")[0]["detail"].startswith("only 170.00 of the capture")

    books.send(event(amount="25.00", installment=2))
    books.run()
    assert books.verdicts()[1] == "over_reversal"
    assert books.parts() == [[1500, 1000]]


def test_a_reversal_of_a_sale_from_before_the_start_is_split_on_its_own(books):
    def run_from(day):
        settings = replace(books.workspace.settings, starts_on=day)
        books.workspace = replace(books.workspace, settings=settings)
        books.run()

    books.approve(contract())
    books.send(
        event("refund", "10.01"),
        event("chargeback_reversal", "5.00", payment_id="P2"),
        event("refund", payment_id="P3", sale_date="2026-06-02"),
        event("refund", payment_id="P4", sale_date="2025-12-31"),
    )
    run_from(date(2026, 6, 2))
    assert books.verdicts() == ["counted", "counted", "original_missing", "no_contract"]
    assert books.parts() == [[-601, -400], [300, 200]]
    assert books.parts("provision") == [[-36, -24], [18, 12]]
    run_from(None)
    assert (set(books.verdicts()), books.parts()) == ({"original_missing"}, [])


def test_early_refunds_give_back_what_is_fixed_only_once(books):
    settings = replace(books.workspace.settings, starts_on=date(2026, 6, 2))
    books.workspace = replace(books.workspace, settings=settings)
    shares = {"A": "100%", "B": {"amount": "10.00"}}
    books.approve(contract(shares=shares, fee_fixed="1.00", refund_returns_fee=True))
    books.send(event("refund", "95.00", event_ref="1"))
    books.run()
    assert books.parts() == [[-8500, -1000]]
    books.send(event("refund", "5.00", event_ref="2"))
    books.run()
    assert books.parts() == [[-8550, -950], [-450, -50]]
    assert books.parts("fee") == [[-285, 0], [-15, 0]]
