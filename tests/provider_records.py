"""Records as providers send them. A keyword replaces a field, and `...` leaves it out."""

import json
import re
from datetime import datetime

from lastro.formats.recognition import recognise
from lastro.formats.records import ReadOptions


def number(digits):
    """Becomes a JSON number with exactly these digits."""
    return f"<number {digits}>"


def as_json(value):
    return re.sub(r'"<number ([^>]+)>"', r"\1", json.dumps(value))


def unix(text):
    return int(datetime.fromisoformat(text).timestamp())


def _record(usual, changes):
    return {name: value for name, value in (usual | changes).items() if value is not ...}


def payable(**changes):
    usual = {
        "id": "pb_1",
        "status": "paid",
        "type": "credit",
        "amount": 10000,
        "fee": 200,
        "anticipation_fee": 0,
        "fraud_coverage_fee": 0,
        "installment": 1,
        "charge_id": "ch_1",
        "recipient_id": "re_a",
        "payment_method": "credit_card",
        "payment_date": "2025-07-01T03:00:00Z",
        "accrual_at": "2025-06-01T15:00:00Z",
        "created_at": "2025-06-01T15:00:02Z",
    }
    return _record(usual, changes)


def asaas_payment(**changes):
    usual = {
        "object": "payment",
        "id": "pay_1",
        "status": "RECEIVED",
        "billingType": "CREDIT_CARD",
        "value": 100,
        "netValue": 98,
        "dateCreated": "2025-05-30",
        "confirmedDate": "2025-06-01",
        "dueDate": "2025-06-05",
        "paymentDate": "2025-07-01",
        "creditDate": "2025-07-01",
        "refunds": None,
    }
    return _record(usual, changes)


def asaas_split(wallet="re_b", value="39.2", status="DONE"):
    return {"id": f"sp_{wallet}", "walletId": wallet, "totalValue": number(value), "status": status}


def asaas_refund(value="30", **changes):
    usual = {"dateCreated": "2025-07-10 09:00:00", "status": "DONE", "value": number(value)}
    return _record(usual, changes)


def asaas_row(type="PAYMENT_RECEIVED", value="100", balance=None, **changes):
    usual = {
        "object": "financialTransaction",
        "id": "ftn_1",
        "type": type,
        "value": number(value),
        "balance": ... if balance is None else number(balance),
        "date": "2025-07-01",
        "paymentId": "pay_1",
    }
    return _record(usual, changes)


def stripe_transaction(type="charge", amount=10000, fee=200, **changes):
    usual = {
        "object": "balance_transaction",
        "id": "txn_1",
        "type": type,
        "status": "available",
        "amount": amount,
        "fee": fee,
        "net": amount - fee,
        "currency": "brl",
        "source": "ch_1",
        "created": unix("2025-06-01T15:00:00Z"),
        "available_on": unix("2025-07-01T00:00:00Z"),
    }
    return _record(usual, changes)


def pix(**changes):
    usual = {"endToEndId": "E1", "txid": "T1", "valor": "100.00", "horario": "2025-07-01T15:00:00Z"}
    return _record(usual, changes)


def pix_refund(status="DEVOLVIDO", **changes):
    times = {"solicitacao": "2025-09-01T15:00:00Z", "liquidacao": "2025-09-02T15:00:00Z"}
    return _record({"rtrId": "D1", "valor": "30.00", "status": status, "horario": times}, changes)


class Read:
    """A file as its reader gives it."""

    def __init__(self, path, **options):
        self.reading = recognise(path, path.name, ReadOptions(**options))
        self.records = list(self.reading.records())
        self.problems = [record.problem[1] for record in self.records if record.problem]
        self.warnings = " ".join(self.reading.warnings)

    def events(self, *names):
        return [tuple(r.fields.get(name) for name in names) for r in self.records if not r.problem]

    def totals(self):
        figures = (self.reading.stated[name] for name in ("records", "gross", "fees", "net"))
        return tuple(None if figure is None else str(figure) for figure in figures)
