from zoneinfo import ZoneInfo

import pytest

from tests.provider_records import number, payable


def refund(id, recipient, at, **changes):
    usual = {"amount": -1000, "fee": -20, "accrual_at": at, "created_at": at}
    return payable(id=id, type="refund", recipient_id=recipient, **usual | changes)


def transfer(status, **changes):
    usual = {"id": 7, "amount": 5000, "fee": 367, "source_id": "re_a", "status": status}
    return usual | {"funding_date": "2025-07-02T14:00:00Z"} | changes


def test_a_paid_payable_is_one_recipients_part_of_a_settlement(read):
    found = read({"data": [payable(settlement_id="sett_1", installment=3)], "paging": {}})
    assert found.reading.format == "pagarme-payables"
    assert found.records[0].fields == {
        "provider": "pagarme",
        "type": "settlement",
        "payment_id": "ch_1",
        "installment": "3",
        "partner": "re_a",
        "method": "credit_card",
        "sale_date": "2025-06-01",
        "event_date": "2025-07-01",
        "due_date": "2025-07-01",
        "settlement_batch": "sett_1",
        "currency": "BRL",
        "amount": "100.00",
        "fee": "2.00",
        "fingerprint": "payable-pb_1|10000",
        "observed_at": "2025-06-01T15:00:02Z",
    }


@pytest.mark.parametrize("status", ["waiting_funds", "prepaid", "suspended"])
def test_a_payable_that_is_not_paid_is_no_cash_and_bears_no_charge(read, status):
    unpaid = [payable(status=status, anticipation_fee=90), payable(status=status, type="refund")]
    assert read(unpaid).events("type", "due_date") == [
        ("capture", "2025-07-01"),
        ("cancellation", "2025-07-01"),
    ]


def test_each_kind_of_fee_stays_apart(read):
    found = read([payable(anticipation_fee=310, fraud_coverage_fee=40)])
    assert found.events("type", "kind", "amount", "fee", "partner") == [
        ("settlement", None, "100.00", "2.00", "re_a"),
        ("fee", "anticipation", "3.10", None, "re_a"),
        ("fee", "fraud_coverage", "0.40", None, "re_a"),
    ]
    assert [(r.number, r.part) for r in found.records] == [(1, 0), (1, 1), (1, 2)]
    assert found.totals() == ("1", "100.00", "5.50", "94.50")


def test_a_chargeback_gives_back_the_card_fee_and_not_the_fraud_cover(read):
    chargeback = payable(id="pb_2", type="chargeback", amount=-10000, fee=-200)
    found = read([payable(fraud_coverage_fee=40), chargeback])
    assert found.events("type", "amount", "fee")[-1] == ("chargeback", "100.00", "-2.00")
    assert found.totals() == ("2", "0.00", "0.40", "-0.40")


@pytest.mark.parametrize(("amount", "fee"), [(-1000, -20), (1000, 20), (1000, -20)])
def test_a_reversal_gives_its_fee_back_whether_or_not_it_is_sent_with_signs(read, amount, fee):
    found = read([payable(type="refund", amount=amount, fee=fee)])
    assert found.events("type", "amount", "fee") == [("refund", "10.00", "-0.20")]
    assert (found.totals(), found.warnings) == (("1", "-10.00", "-0.20", "-9.80"), "")


def test_a_boletos_refund_that_came_back_is_given_back_to_its_charge(read):
    found = read([payable(type="refund_reversal", fee=0)])
    assert found.events("type", "payment_id", "amount") == [("refund_reversal", "ch_1", "100.00")]


def test_a_signed_reversal_may_charge_a_fee(read):
    assert read([payable(type="refund", amount=-1000, fee=20)]).events("fee") == [("0.20",)]


def test_the_parts_of_one_refund_share_a_reference_and_two_refunds_do_not(read):
    sale, first, second = "2025-06-01T15:00:00Z", "2025-07-05T10:00:59Z", "2025-07-05T10:03:00Z"
    refunds = [
        refund("1", "re_a", first),
        refund("2", "re_b", first, created_at="2025-07-05T10:01:00Z"),
        refund("3", "re_a", second),
        refund("4", "re_a", "2025-07-06T10:00:00.100Z", accrual_at=sale),
        refund("5", "re_b", "2025-07-06T10:00:00.900Z", accrual_at=sale),
        refund("6", "re_a", "2025-07-07T10:00:00Z", accrual_at=sale),
        refund("7", "re_a", first, originator_model="refund", originator_model_id="rf_1"),
        refund("8", "re_b", second, originator_model="refund", originator_model_id="rf_1"),
    ]
    references = read(refunds).events("event_ref")
    assert [references.index(each) for each in references] == [0, 0, 2, 3, 3, 5, 6, 6]


def test_the_payment_date_is_brasilias_and_the_sale_date_the_businesss(read):
    late_sale = payable(accrual_at="2025-06-02T03:30:00Z")
    found = read([late_sale], timezone=ZoneInfo("America/Manaus"))
    assert found.events("event_date", "sale_date") == [("2025-07-01", "2025-06-01")]


def test_the_older_api_has_other_names_and_a_boleto_no_instalment(read):
    old = payable(object="payable", id=55, charge_id=..., accrual_at=..., created_at=...)
    old |= {"transaction_id": 9, "installment": None, "date_created": "2025-06-03T12:00:00.5Z"}
    assert read([old]).events("payment_id", "installment", "sale_date") == [
        ("9", None, "2025-06-03")
    ]


def test_a_payable_with_no_charge_is_never_joined_to_another_by_a_guess(read):
    found = read([payable(charge_id=...), payable(id="pb_2", charge_id=None, recipient_id="re_b")])
    assert found.events("payment_id") == [("payable-pb_1",), ("payable-pb_2",)]
    assert "record 1 and 1 more: it names no charge" in found.warnings


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"type": "new_thing", "amount": -700}, ("movement", "new_thing", "-7.00")),
        ({"originator_model": "guarantee"}, ("movement", "guarantee", "100.00")),
        (
            {"type": "refund", "originator_model": "financial_adjustment"},
            ("adjustment", "financial_adjustment", "-100.00"),
        ),
    ],
)
def test_what_is_no_sale_keeps_its_amount_and_is_not_split(read, changes, expected):
    assert read([payable(**changes)]).events("type", "kind", "amount") == [
        expected,
        ("fee", "processing", "2.00"),
    ]


def test_a_fee_that_is_left_out_is_unknown(read):
    found = read([payable(fee=...)])
    assert found.events("fee") == [(None,)]
    assert found.totals() == ("1", "100.00", None, None)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"amount": number("30.9")}, "amount '30.9' is not a whole number of cents"),
        ({"amount": None}, "amount is missing"),
        ({"amount": True}, "amount is neither text nor a number"),
        ({"status": "frozen"}, "status 'frozen' is not one of"),
        ({"payment_date": "01/07/2025"}, "payment_date '01/07/2025' is not a date"),
        ({"recipient_id": ...}, "recipient_id is missing"),
    ],
)
def test_a_bad_payable_is_rejected_with_its_cause_and_spoils_no_other(read, changes, cause):
    found = read([payable(**changes), payable(id="pb_2")])
    assert cause in found.problems[0]
    assert found.totals() == ("1", "100.00", "2.00", "98.00")


def test_a_transfer_keeps_its_fee_and_a_failed_one_returns_the_money(read):
    sent = [("movement", "payout", "-50.00"), ("fee", "transfer", "3.67")]
    back = [("movement", "payout_return", "50.00"), ("fee", "transfer", "-3.67")]
    assert read([transfer("transferred")]).events("type", "kind", "amount") == sent
    assert read([transfer("failed")]).events("type", "kind", "amount") == sent + back
    waiting = read([transfer("pending_transfer", funding_date=None)])
    assert waiting.records == []
    assert "pending_transfer moved no money" in waiting.warnings


def test_a_settlement_says_where_money_went_and_is_never_cash(read):
    usual = {"amount": "9800", "status": "success", "payment_date": "2025-07-01"}
    usual |= {"liquidation_type": "external"}
    changes = [{}, {"contract_key": "K"}, {"liquidation_type": "internal"}, {"status": "pending"}]
    found = read({"data": [usual | {"id": f"sett_{n}"} | c for n, c in enumerate(changes)]})
    assert found.events("type", "kind", "amount", "settlement_batch") == [
        ("movement", "payout", "-98.00", "sett_0"),
        ("movement", "diverted", "-98.00", "sett_1"),
    ]


def test_a_balance_operation_does_not_repeat_its_payable(read):
    usual = {"amount": 1000, "fee": 10, "movement_object": {}, "date_created": "2025-07-01"}
    balances = {"balance_old_amount": 0, "balance_amount": 1000}
    other = usual | {"id": 2, "movement_type": "fee_collection", "amount": -500, "fee": 0}
    found = read([usual | balances | {"id": 1, "movement_type": "payable"}, other])
    assert found.events("type", "kind", "amount") == [("movement", "fee_collection", "-5.00")]
    assert "record 1: the balance does not move by amount less fee" in found.warnings
