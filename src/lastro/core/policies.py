"""What the registry approves besides partners and contracts. The last version of an id stands."""

from dataclasses import dataclass
from datetime import date

from lastro.core.money import format_cents, format_rate


@dataclass(frozen=True)
class PayerRule:
    """A credit whose text holds `wording` is from `provider`. With no account, in any."""

    provider: str
    wording: str
    account: str | None = None
    days_late: int = 0
    valid_from: date | None = None
    valid_to: date | None = None

    @property
    def id(self) -> str:
        return ":".join(filter(None, ("payer", self.provider, self.account, self.wording.upper())))

    def described(self) -> str:
        late = f", {self.days_late} business day(s) after the due date" if self.days_late else ""
        days = [f" from {self.valid_from}"] * bool(self.valid_from)
        days += [f" to {self.valid_to}"] * bool(self.valid_to)
        place = self.account or "any account"
        return f'"{self.wording}" in {place} is {self.provider}{late}{"".join(days)}'


@dataclass(frozen=True)
class TaxRate:
    """Takes the place of the contract's provision rate. `month` is its first day."""

    partner: str
    month: date
    rate_ppm: int

    @property
    def id(self) -> str:
        return f"rate:{self.partner}:{self.month:%Y-%m}"

    def described(self) -> str:
        return f"{self.partner} provides {format_rate(self.rate_ppm)} in {self.month:%Y-%m}"


@dataclass(frozen=True)
class Opening:
    """What a partner had at a provider, and owed it, before the first event.

    A balance, even of zero, also says that the provider keeps the partner's money until a payout.
    """

    provider: str
    partner: str
    currency: str
    balance_cents: int | None
    debt_cents: int

    @property
    def id(self) -> str:
        return f"opening:{self.provider}:{self.partner}:{self.currency}"

    def described(self) -> str:
        balance = "none" if self.balance_cents is None else format_cents(self.balance_cents)
        amounts = f"balance {balance}, debt {format_cents(self.debt_cents)} {self.currency}"
        return f"{self.partner} at {self.provider}: {amounts}"


Policy = PayerRule | TaxRate | Opening
