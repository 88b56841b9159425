"""Pagar.me's lists, as its API gives them on the day of each export."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from lastro.demo.messy.days import EXPORTS, TODAY
from lastro.demo.messy.pagarme import Batch, Payable
from lastro.demo.messy.world import BOLETO, PAGARME, Payout, token

_PAGE_SIZE = 1000

Record = dict[str, object]


def pagarme_files(
    payables: Sequence[Payable], batches: Sequence[Batch], payouts: Sequence[Payout]
) -> Iterator[tuple[str, bytes]]:
    for since, today in EXPORTS:
        lists = {
            "payables": [_payable(each, today) for each in exported(payables, since, today)],
            "settlements": [
                _settlement(batch)
                for batch in batches
                if since <= batch.day <= today and batch.payables[0].settlement_id
                if batch.sent or batch.recipient.habit == "balance"
            ],
            "transfers": [
                _transfer(payout)
                for payout in payouts
                if payout.provider == PAGARME and since <= payout.day <= today
            ],
        }
        for name, records in lists.items():
            if records:
                yield file_name(name, today), _pages(records)


def file_name(name: str, today: date) -> str:
    return f"pagarme/{name}-{today}.json"


def exported(payables: Sequence[Payable], since: date, today: date) -> list[Payable]:
    listed = [p for p in payables if p.created <= today and (p.due >= since or p.is_stuck)]
    restated = [replace(p, cents=p.restated_cents) for p in payables if p.restated_cents]
    return listed + (restated if today == TODAY else [])


def _pages(records: Sequence[Record]) -> bytes:
    pages = []
    for start in range(0, len(records), _PAGE_SIZE):
        stop = start + _PAGE_SIZE
        paging = {"forward_cursor": token(stop)} if stop < len(records) else {}
        pages.append(json.dumps({"data": records[start:stop], "paging": paging}) + "\n")
    return "".join(pages).encode()


def _day(day: date | None) -> str | None:
    return f"{day}T03:00:00Z" if day else None


def _payable(payable: Payable, today: date) -> Record:
    charge, is_paid = payable.charge, payable.is_paid_by(today)
    second = int(token(charge.id, length=4), 16) % (12 * 3600)
    moment = f"{payable.created}T{11 + second // 3600}:{second // 60 % 60:02}:{second % 60:02}Z"
    return {
        "id": payable.id,
        "status": "paid" if is_paid else "waiting_funds",
        "amount": "N/D" if payable.is_garbled else payable.cents,
        "fee": payable.fee,
        "anticipation_fee": payable.anticipation_fee,
        "fraud_coverage_fee": payable.fraud_coverage_fee,
        "installment": None if charge.method == BOLETO else payable.installment,
        "gateway_id": None,
        "charge_id": charge.id,
        "split_id": f"sr_{token(charge.id, payable.recipient.id)}",
        "recipient_id": payable.recipient.recipient,
        "settlement_id": payable.settlement_id if is_paid else None,
        "payment_date": _day(payable.due),
        "original_payment_date": _day(payable.anticipated_from),
        "type": payable.type,
        "payment_method": charge.method,
        "accrual_at": moment,
        "created_at": moment,
    }


def _settlement(batch: Batch) -> Record:
    stays = batch.recipient.habit == "balance"
    return {
        "id": batch.row[1],
        "amount": batch.net if stays else batch.sent,
        "status": "success",
        "product": batch.payables[0].product,
        "card_brand": batch.payables[0].charge.brand,
        "payment_date": _day(batch.day),
        "recipient_id": batch.recipient.recipient,
        "liquidation_type": "internal" if stays else "external",
        "contract_key": None,
    }


def _transfer(payout: Payout) -> Record:
    account = payout.partner.account
    return {
        "id": payout.id,
        "amount": payout.cents,
        "fee": payout.fee,
        "type": "ted",
        "status": "failed" if payout.failed else "transferred",
        "recipient_id": payout.partner.recipient,
        "funding_estimated_date": _day(payout.day),
        "funding_date": None if payout.failed else _day(payout.day),
        "created_at": f"{payout.day}T12:00:00Z",
        "bank_account": {
            "bank": account.bank,
            "branch_number": f"{account.branch:04}",
            "account_number": str(account.number),
            "account_check_digit": str(account.digit),
        },
    }
