"""What Asaas does with a charge: a payment for each instalment, and rows in two balances."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from lastro.demo.messy.balances import weekly_payouts
from lastro.demo.messy.days import TODAY, later, open_days_later, when_open
from lastro.demo.messy.world import ASAAS, BOLETO, CARD, Charge, Partner, Payout, token

# In hundredths of a percent, by number of instalments. A card sale also costs a fixed fee.
CARD_RATES = {1: 299, 2: 349, 3: 349, 6: 349}
CARD_FEE, OTHER_FEE = 49, 1_99


@dataclass(eq=False)
class Payment:
    """`split` goes to the partner's wallet. `credited_on` is None if it is never paid."""

    charge: Charge
    installment: int
    cents: int
    fee: int
    split: int
    credited_on: date | None

    @property
    def id(self) -> str:
        return self.charge.payment_id(self.installment)

    @property
    def split_id(self) -> str:
        return token("split", self.id)

    @property
    def refund(self) -> tuple[date, int, int] | None:
        """Its day, its amount, and the part of it that the wallet gives back."""
        reversal = self.charge.reversal
        if reversal is None or reversal.kind != "refund":
            return None
        cents = self.cents if reversal.cents == self.charge.cents else reversal.cents
        return reversal.day, cents, self.split * cents // self.cents

    def is_received_by(self, day: date) -> bool:
        stopped_on = self.refund[0] if self.refund else day
        return self.credited_on is not None and self.credited_on <= min(day, stopped_on)


@dataclass(frozen=True)
class Movement:
    owner: Partner
    day: date
    type: str
    cents: int
    payment_id: str | None = None
    transfer_id: str | None = None
    split_id: str | None = None


def make_payments(charges: Iterable[Charge]) -> list[Payment]:
    return [payment for charge in charges for payment in _payments(charge)]


def _payments(charge: Charge) -> Iterator[Payment]:
    count, sold = charge.installments, charge.paid_on
    fee = OTHER_FEE
    if charge.method == CARD:
        # The fee is worked out on the whole sale, and then divided with no rounding.
        fee = (charge.cents * CARD_RATES[count] // 10_000 + CARD_FEE) // count
    percent = 100 - charge.order.partner.commission_on(sold or charge.order.day)
    each, odd = divmod(charge.cents, count)
    for number in range(1, count + 1):
        cents, credited_on = each + (odd if number == count else 0), sold
        if sold and charge.method == CARD:
            credited_on = when_open(later(sold, 32 * number))
        elif sold and charge.method == BOLETO:
            credited_on = open_days_later(sold, 1)
        yield Payment(charge, number, cents, fee, (cents - fee) * percent // 100, credited_on)


def make_movements(payments: Iterable[Payment], operator: Partner) -> list[Movement]:
    return [
        Movement(
            owner,
            day,
            kind,
            cents,
            payment.id if owner is operator else None,
            split_id=payment.split_id if kind.startswith("INTERNAL") else None,
        )
        for payment in payments
        for owner, day, kind, cents in _movements(payment, operator)
        if day <= TODAY
    ]


def _movements(payment: Payment, operator: Partner) -> Iterator[tuple[Partner, date, str, int]]:
    if payment.credited_on is None or not payment.is_received_by(TODAY):
        return
    partner, day = payment.charge.order.partner, payment.credited_on
    yield operator, day, "PAYMENT_RECEIVED", payment.cents
    yield operator, day, "PAYMENT_FEE", -payment.fee
    yield operator, day, "INTERNAL_TRANSFER_DEBIT", -payment.split
    yield partner, day, "INTERNAL_TRANSFER_CREDIT", payment.split
    if payment.refund:
        day, cents, given_back = payment.refund
        yield partner, day, "INTERNAL_TRANSFER_REVERSAL", -given_back
        yield operator, day, "INTERNAL_TRANSFER_REVERSAL", given_back
        yield operator, day, "PAYMENT_REVERSAL", -cents
    elif chargeback := payment.charge.reversal:
        yield operator, chargeback.day, "CHARGEBACK", -payment.cents
        if chargeback.won_on:
            yield operator, chargeback.won_on, "CHARGEBACK_REVERSAL", payment.cents


def make_payouts(movements: Iterable[Movement]) -> list[Payout]:
    kept: dict[Partner, Counter[date]] = defaultdict(Counter)
    for movement in movements:
        if movement.owner.habit != "unseen":
            kept[movement.owner][movement.day] += movement.cents
    return [
        payout
        for partner, cents_by_day in kept.items()
        for payout in weekly_payouts(ASAAS, partner, cents_by_day, fee=0)
    ]
