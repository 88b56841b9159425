"""Asaas's payments, and the statement of each account that the operator may read."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from lastro.demo.messy.asaas import Movement, Payment
from lastro.demo.messy.days import EXPORTS, later
from lastro.demo.messy.world import ASAAS, BOLETO, Partner, Payout, reais, token

_PAGE_SIZE = 100
_BOLETO_DAYS = 3
_MARKED_NUMBER = re.compile(r'"<number ([-0-9.]+)>"')

Record = dict[str, object]


def asaas_files(
    payments: Sequence[Payment], movements: Sequence[Movement], payouts: Sequence[Payout]
) -> Iterator[tuple[str, bytes]]:
    for _, today in EXPORTS:
        # Asaas cannot list what has changed, so each export has every payment, newest first.
        made = [payment for payment in reversed(payments) if payment.charge.order.day <= today]
        yield f"asaas/payments-{today}.json", _pages([_payment(each, today) for each in made])
    by_owner = defaultdict(list)
    for movement in (*movements, *_transfers(payouts)):
        if movement.owner.habit != "unseen":
            by_owner[movement.owner].append(movement)
    for owner, own in by_owner.items():
        yield statement_name(owner), _pages(list(_statement(owner, own)))


def statement_name(owner: Partner) -> str:
    return f"asaas/statement-{owner.id}.json"


def _number(cents: int) -> str:
    """Becomes a JSON number, with no float on the way."""
    return f"<number {reais(cents).rstrip('0').rstrip('.')}>"


def _pages(records: Sequence[Record]) -> bytes:
    pages = (
        {
            "object": "list",
            "hasMore": start + _PAGE_SIZE < len(records),
            "totalCount": len(records),
            "limit": _PAGE_SIZE,
            "offset": start,
            "data": records[start : start + _PAGE_SIZE],
        }
        for start in range(0, len(records), _PAGE_SIZE)
    )
    text = "".join(json.dumps(page, default=str) + "\n" for page in pages)
    return _MARKED_NUMBER.sub(r"\1", text).encode()


def _due_date(payment: Payment) -> date:
    days = _BOLETO_DAYS if payment.charge.method == BOLETO else 30 * (payment.installment - 1)
    return later(payment.charge.order.day, days)


def _status(payment: Payment, today: date) -> str:
    charge, reversal = payment.charge, payment.charge.reversal
    if charge.paid_on is None or charge.paid_on > today:
        return "OVERDUE" if _due_date(payment) < today else "PENDING"
    if reversal and reversal.day <= today and reversal.cents == charge.cents:
        if reversal.kind == "refund":
            return "REFUNDED"
        if reversal.won_on is None or reversal.won_on > today:
            return "CHARGEBACK_REQUESTED"
    return "RECEIVED" if payment.is_received_by(today) else "CONFIRMED"


def _payment(payment: Payment, today: date) -> Record:
    charge, order, status = payment.charge, payment.charge.order, _status(payment, today)
    is_paid, is_received = status not in ("OVERDUE", "PENDING"), payment.is_received_by(today)
    is_plan, split_id = charge.installments > 1, payment.split_id
    words = f"Parcela {payment.installment} de {charge.installments}. " if is_plan else ""
    split_status = "DONE" if is_received else "AWAITING_CREDIT" if is_paid else "PENDING"
    if status == "REFUNDED":
        split_status = "REFUNDED" if is_received else "CANCELLED"
    refunds = None
    if payment.refund and payment.refund[0] <= today:
        day, cents, given_back = payment.refund
        refund: Record = {"dateCreated": f"{day} 14:05:00", "status": "DONE"}
        parts = [{"id": split_id, "value": _number(given_back), "done": True}]
        refunds = [refund | {"value": _number(cents), "refundedSplits": parts[:is_received]}]
    return {
        "object": "payment",
        "id": payment.id,
        "dateCreated": order.day,
        "customer": f"cus_{token(order.customer, length=12)}",
        "installment": token("plan", charge.id) if is_plan else None,
        "installmentNumber": payment.installment if is_plan else None,
        "value": _number(payment.cents),
        "netValue": _number(payment.cents - payment.fee),
        "description": f"{words}Pedido {order.id}",
        "billingType": charge.method.upper(),
        "status": status,
        "dueDate": _due_date(payment),
        "confirmedDate": charge.paid_on if is_paid else None,
        "clientPaymentDate": charge.paid_on if is_paid else None,
        "paymentDate": payment.credited_on if is_received else None,
        "creditDate": payment.credited_on if is_paid else None,
        "estimatedCreditDate": payment.credited_on if is_paid else None,
        "externalReference": order.id,
        "deleted": False,
        "anticipated": False,
        "split": [
            {
                "id": split_id,
                "walletId": order.partner.recipient,
                "percentualValue": 100 - order.partner.commission_on(charge.paid_on or order.day),
                "totalValue": _number(payment.split),
                "status": split_status,
            }
        ],
        "refunds": refunds,
    }


def _transfers(payouts: Sequence[Payout]) -> Iterator[Movement]:
    for each in payouts:
        if each.provider == ASAAS:
            yield Movement(each.partner, each.day, "TRANSFER", -each.cents, None, each.id)
            if each.failed:
                back = later(each.day, 1)
                yield Movement(each.partner, back, "TRANSFER_REVERSAL", each.cents, None, each.id)


def _statement(owner: Partner, movements: Sequence[Movement]) -> Iterator[Record]:
    balance = owner.opening_balance
    for number, movement in enumerate(sorted(movements, key=lambda movement: movement.day)):
        balance += movement.cents
        yield {
            "object": "financialTransaction",
            "id": f"ftn_{owner.account.number}{number:07}",
            "value": _number(movement.cents),
            "balance": _number(balance),
            "type": movement.type,
            "date": movement.day,
            "paymentId": movement.payment_id,
            "splitId": movement.split_id,
            "transferId": movement.transfer_id,
        }
