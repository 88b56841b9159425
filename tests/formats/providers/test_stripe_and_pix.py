import pytest

from tests.provider_records import pix, pix_refund, stripe_transaction, unix

MONEY = ("type", "kind", "amount", "fee")


def test_stripes_day_is_not_converted_and_the_sale_is_in_the_business_zone(read):
    found = read(stripe_transaction(created=unix("2025-06-02T01:00:00Z")))
    assert found.events("type", "event_date", "sale_date") == [
        ("settlement", "2025-07-01", "2025-06-01")
    ]


def test_what_is_pending_at_stripe_is_no_cash(read):
    pending = [stripe_transaction(kind, status="pending") for kind in ("charge", "advance")]
    assert read(pending).events("type", "due_date") == [("capture", "2025-07-01")]
    assert "record 2: a pending advance gives no event" in read(pending).warnings


def test_stripes_own_fee_stays_apart_from_the_others(read):
    details = [{"type": "stripe_fee", "amount": 200}, {"type": "application_fee", "amount": 500}]
    assert read(stripe_transaction(fee=700, fee_details=details)).events(*MONEY) == [
        ("settlement", None, "100.00", "2.00"),
        ("fee", "application_fee", "5.00", None),
    ]


def test_a_refund_or_a_dispute_needs_its_charge(read):
    source = {"id": "x_1", "charge": "ch_9"}
    found = read(
        [
            stripe_transaction("refund", -3000, -60, source=source),
            stripe_transaction(
                "adjustment", -10000, 5500, source=source, reporting_category="dispute"
            ),
            stripe_transaction("refund", -3000, 0, source="re_1"),
        ]
    )
    assert found.events(*MONEY, "payment_id") == [
        ("refund", None, "30.00", "-0.60", "ch_9"),
        ("chargeback", None, "100.00", "0.00", "ch_9"),
        ("fee", "dispute", "55.00", None, "ch_9"),
    ]
    assert "expand[]=data.source" in found.problems[0]


@pytest.mark.parametrize(
    ("kind", "cents", "expected"),
    [
        ("payout", -900, ("movement", "payout", "-9.00")),
        ("payout_failure", 900, ("movement", "payout_return", "9.00")),
        ("financing_paydown", -55, ("movement", "financing_paydown", "-0.55")),
        ("stripe_fee", -55, ("fee", "stripe_fee", "0.55")),
    ],
)
def test_every_other_stripe_row_keeps_its_amount(read, kind, cents, expected):
    assert read(stripe_transaction(kind, cents, 0)).events("type", "kind", "amount") == [expected]


def test_currencies_are_never_added_and_each_has_its_unit(read):
    found = read([stripe_transaction(currency=code) for code in ("usd", "jpy", "kwd")])
    assert found.events("currency", "amount") == [("USD", "100.00"), ("JPY", "10000.00")]
    assert "currency 'kwd'" in found.problems[0]
    assert found.totals() == ("2", None, None, None)


def test_a_stripe_row_that_does_not_add_up_is_rejected(read):
    assert "not the amount less the fee" in read(stripe_transaction(net=9801)).problems[0]


def test_a_payout_does_not_repeat_its_balance_transaction(read):
    found = read({"object": "payout", "id": "po_1", "amount": 900, "currency": "brl"})
    assert (found.reading.format, found.records) == ("stripe-payouts", [])


def test_a_pix_is_its_own_batch_on_the_local_day_with_no_known_fee(read):
    found = read({"pix": [pix(horario="2025-07-02T02:30:00Z")]})
    assert found.events(*MONEY, "event_date", "settlement_batch", "order_id") == [
        ("settlement", None, "100.00", None, "2025-07-01", "E1", "T1")
    ]
    assert found.totals() == ("1", "100.00", None, "100.00")


def test_only_a_pix_refund_that_was_returned_moved_money(read):
    refunds = [pix_refund("EM_PROCESSAMENTO"), pix_refund("NAO_REALIZADO"), pix_refund()]
    for listed in (refunds, pix_refund()):
        assert read(pix(devolucoes=listed)).events("type", "amount", "event_date")[1:] == [
            ("refund", "30.00", "2025-09-02")
        ]


def test_banknotes_handed_to_the_payer_are_no_sale(read):
    parts = {"original": {"valor": "80.00"}, "troco": {"valor": "20.00"}}
    returned = pix_refund(valor="20.00", natureza="RETIRADA")
    assert read(pix(componentesValor=parts, devolucoes=[returned])).events("type", "amount") == [
        ("settlement", "80.00"),
        ("adjustment", "20.00"),
        ("adjustment", "-20.00"),
    ]


def test_a_pix_reply_is_checked_against_its_own_figures(read):
    paging = {"paginaAtual": 0, "quantidadeDePaginas": 1, "quantidadeTotalDeItens": 2}
    odd = pix(componentesValor={"original": {"valor": "100.00"}, "juros": {"valor": "1.00"}})
    warnings = read({"parametros": {"paginacao": paging}, "pix": [odd]}).warnings
    assert "quantidadeTotalDeItens is 2, but the reply lists 1" in warnings
    assert "componentesValor does not add up" in warnings
