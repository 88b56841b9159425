"""What providers announce, and what customers have yet to pay."""

from tests.books import PARTNERS, contract
from tests.provider_records import as_json, asaas_payment, payable

ORDERS = "order_id,order_date,amount,status\n"


def terms(provider):
    return contract(valid_from="2025-01-01", applies_to=[{"provider": provider}])


def test_a_refund_that_is_announced_comes_off_the_payment(books):
    """The first sale's refund is paid by one recipient so far, and the second's by none."""
    books.approve(terms("pagarme"))
    waiting = {"status": "waiting_funds", "payment_date": "2025-08-01T03:00:00Z"}
    refund = {"type": "refund", "accrual_at": "2025-07-10T12:00:00Z", "fee": 0}
    refund |= {"created_at": refund["accrual_at"], "payment_date": "2025-07-11T03:00:00Z"}
    ahead = payable(id="1", amount=6000, fee=120)
    rest = payable(id="2", amount=4000, fee=80, recipient_id="re_b")
    records = [ahead, rest | waiting, ahead | refund | {"id": "3"}, rest | refund | waiting]
    settled = [part | {"id": f"s{part['id']}", "charge_id": "ch_2"} for part in (ahead, rest)]
    records += settled + [part | refund | waiting for part in settled]
    books.ingest(as_json({"data": records}), "reply.json")
    books.ingest(f"{ORDERS}O1,2025-06-01,100.00,Cancelado\n", "orders.csv")
    books.run()
    assert set(books.verdicts()) == {"counted"}
    assert books.report("documents") == []
