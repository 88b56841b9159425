"""Money that waits in a provider's balance until its owner withdraws it."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from lastro.demo.messy.days import FIRST_DAY, TODAY, each_day, when_open
from lastro.demo.messy.world import PAGARME, Partner, Payout, token

_SMALLEST_PAYOUT = 100_00


def weekly_payouts(
    provider: str, partner: Partner, cents_by_day: Counter[date], fee: int
) -> Iterator[Payout]:
    weekday = partner.account.number % 5
    days = list(each_day(FIRST_DAY, TODAY))
    payout_days = {when_open(day) for day in days if day.weekday() == weekday}
    balance = partner.opening_balance
    for day in days:
        balance += cents_by_day[day]
        if day in payout_days and balance >= _SMALLEST_PAYOUT:
            payout_id = f"{'tran' if provider == PAGARME else 'tra'}_{token(partner.id, day)}"
            yield Payout(payout_id, provider, partner, day, balance - fee, fee)
            balance = 0
