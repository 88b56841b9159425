import pytest

from tests.provider_records import asaas_payment, asaas_refund, asaas_row, asaas_split, number

PART = ("type", "partner", "amount", "fee")


def test_a_received_payment_is_a_settlement_on_its_credit_date(read):
    payment = asaas_payment(value=number("129.9"), netValue=number("124.91"))
    payment |= {"creditDate": "2025-07-02", "externalReference": "O-7"}
    found = read({"object": "list", "hasMore": False, "data": [payment]})
    assert found.events(*PART, "event_date", "sale_date", "order_id") == [
        ("settlement", "issuer", "129.90", "4.99", "2025-07-02", "2025-06-01", "O-7")
    ]
    assert '"value":129.9,' in found.records[0].payload


@pytest.mark.parametrize("status", ["PENDING", "CONFIRMED", "OVERDUE", "CHARGEBACK_REQUESTED"])
def test_a_net_value_and_a_credit_date_do_not_make_cash(read, status):
    assert read(asaas_payment(status=status, paymentDate=None)).events("type") == [("capture",)]


@pytest.mark.parametrize(
    "changes",
    [
        {"status": "RECEIVED_IN_CASH"},
        {"status": "PENDING", "deleted": True},
        {"status": "REFUNDED", "paymentDate": None},
        {"status": "REFUNDED", "paymentDate": None, "refunds": [asaas_refund("100")]},
    ],
)
def test_a_payment_that_will_never_pass_through_asaas_is_cancelled(read, changes):
    assert read(asaas_payment(**changes)).events("type", "amount") == [
        ("capture", "100.00"),
        ("cancellation", "100.00"),
    ]


@pytest.mark.parametrize(
    ("digits", "amount"), [("0.29", "0.29"), ("1.0E7", "10000000.00"), ("1.150", "1.15")]
)
def test_a_number_never_passes_through_a_float(read, digits, amount):
    assert read(asaas_payment(value=number(digits))).events("amount") == [(amount,)]


def test_instalments_keep_their_own_cents(read):
    plan = [
        asaas_payment(id=f"pay_{n}", value=number(value), installmentNumber=n)
        | {"description": f"Parcela {n} de 3. Curso", "netValue": 30}
        for n, value in enumerate(["33.33", "33.33", "33.34"], start=1)
    ]
    assert read(plan).events("payment_id", "installments", "amount")[-1] == ("pay_3", "3", "33.34")
    assert read(plan).totals()[1] == "100.00"


def test_the_issuer_has_what_the_splits_leave_and_the_cents_outrank_the_percentage(read):
    splits = [
        asaas_split("w1", "7.35") | {"percentualValue": 8},
        asaas_split("w1", "1"),
        asaas_split("w2", "20", "CANCELLED"),
        asaas_split("w3", "10", "AWAITING_CREDIT"),
    ]
    found = read(asaas_payment(split=splits))
    assert found.events(*PART) == [
        ("settlement", "issuer", "91.65", "2.00"),
        ("settlement", "w1", "8.35", "0.00"),
        ("settlement", "w2", "0.00", "0.00"),
        ("settlement", "w3", "0.00", "0.00"),
    ]
    assert "a split has not been sent" in found.warnings


def test_a_source_may_name_the_account_that_it_reads(read):
    own = {"constants": {"partner": "shop"}}
    payment = read(asaas_payment(split=[asaas_split()]), **own)
    assert payment.events("partner") == [("shop",), ("re_b",)]
    assert read([asaas_row()], **own).events("partner") == [("shop",)]


def test_a_full_refund_reverses_the_splits_and_the_settlement_stays(read):
    split = asaas_split(status="REFUNDED")
    found = read(asaas_payment(status="REFUNDED", split=[split], refunds=[asaas_refund("100")]))
    assert found.events(*PART) == [
        ("settlement", "issuer", "60.80", "2.00"),
        ("settlement", "re_b", "39.20", "0.00"),
        ("refund", "issuer", "60.80", "0.00"),
        ("refund", "re_b", "39.20", "0.00"),
    ]
    assert len(set(found.events("event_ref")[2:])) == 1


def test_a_partial_refund_draws_on_the_splits_that_it_names(read):
    named = [{"id": "sp_re_b", "value": 12, "done": True}]
    refunds = [asaas_refund(refundedSplits=named, effectiveDate="2025-07-11 08:00:00")]
    found = read(asaas_payment(split=[asaas_split()], refunds=refunds))
    assert found.events("partner", "amount", "event_date")[2:] == [
        ("issuer", "18.00", "2025-07-11"),
        ("re_b", "12.00", "2025-07-11"),
    ]


def test_refunds_keep_their_references_wherever_they_are_listed(read):
    first, later = asaas_refund(), asaas_refund("5", dateCreated="2025-07-12 09:00:00")
    waiting = asaas_refund("7", status="PENDING")
    before = read(asaas_payment(refunds=[first])).events("event_ref", "amount")
    after = read(asaas_payment(refunds=[waiting, later, first, first]))
    assert set(before) < set(after.events("event_ref", "amount"))
    assert len(set(after.events("event_ref"))) == 4
    assert "a refund that is PENDING moved no money" in after.warnings


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"value": number("0.30000000000000004")}, "has a fraction of a cent"),
        ({"value": "1.000"}, "is ambiguous"),
        ({"value": "1,50"}, "is not an amount"),
        ({"status": "NEW"}, "status 'NEW' is not one of"),
        ({"status": "REFUNDED"}, "refunds is missing"),
        ({"split": [asaas_split(value="101")]}, "the splits add up to more"),
        ({"split": [asaas_split() | {"totalValue": None}]}, "split[0].totalValue is missing"),
        ({"refunds": [asaas_refund(refundedSplits=[{"id": "x"}])]}, "none of the payment's splits"),
    ],
)
def test_a_bad_payment_is_rejected_with_its_cause(read, changes, cause):
    found = read(asaas_payment(**changes))
    assert cause in found.problems[0]
    assert found.events("type") == []


@pytest.mark.parametrize(
    ("row_type", "value", "expected"),
    [
        ("PAYMENT_RECEIVED", "100", ("movement", "payment_received", "100.00")),
        ("PAYMENT_FEE", "-2", ("movement", "payment_fee", "-2.00")),
        ("PAYMENT_REVERSAL", "-30", ("movement", "payment_reversal", "-30.00")),
        ("PAYMENT_FEE_REVERSAL", "2", ("fee", "payment", "-2.00")),
        ("TRANSFER_FEE", "-5", ("fee", "transfer", "5.00")),
        ("RECEIVABLE_ANTICIPATION_FEE", "-3.1", ("fee", "anticipation", "3.10")),
        ("CHARGEBACK", "-100", ("chargeback", None, "100.00")),
        ("CHARGEBACK_REVERSAL", "100", ("chargeback_reversal", None, "100.00")),
        ("TRANSFER", "-90", ("movement", "payout", "-90.00")),
        ("TRANSFER_REVERSAL", "90", ("movement", "payout_return", "90.00")),
        ("SOMETHING_NEW", "-0.07", ("movement", "something_new", "-0.07")),
    ],
)
def test_the_statement_gives_only_the_cash_that_payments_do_not(read, row_type, value, expected):
    assert read([asaas_row(row_type, value)]).events("type", "kind", "amount") == [expected]


def test_a_statement_alone_says_where_its_cash_comes_from(read):
    found = read([asaas_row(), asaas_row("PAYMENT_FEE", "-2", id="ftn_2")])
    assert "its cash comes from the list of payments" in found.warnings
    assert found.totals() == ("2", "100.00", "2.00", "98.00")


def test_the_running_balance_is_checked_in_either_order(read):
    balances = enumerate(["110", "120", "130", "140"])
    rows = [asaas_row("BONUS", "10", balance, id=f"ftn_{n}") for n, balance in balances]
    assert read(rows).warnings == read(rows[::-1]).warnings == read(rows + rows[3:]).warnings == ""
    assert "breaks 1 time(s), first by 10.00 at ftn_3" in read(rows[:2] + rows[3:]).warnings


@pytest.mark.parametrize(
    ("record", "file_format"),
    [
        ({"object": "transfer", "value": 50, "transferFee": 5, "status": "DONE"}, "transfers"),
        ({"object": "receivableAnticipation", "value": 50, "status": "CREDITED"}, "anticipations"),
        (asaas_split(value="50"), "splits"),
    ],
)
def test_lists_that_repeat_the_statement_give_no_second_receipt(read, record, file_format):
    found = read(record)
    assert (found.reading.format, found.records) == (f"asaas-{file_format}", [])
    assert found.totals()[:2] == ("1", "50.00")
    assert "gives no event" in found.warnings
