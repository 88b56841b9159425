"""What a partner and a version of a contract say."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from math import gcd, lcm

from lastro.core.splitting import Residual


@dataclass(frozen=True)
class BankAccount:
    number: str
    valid_from: date | None = None
    valid_to: date | None = None


@dataclass(frozen=True)
class Partner:
    id: str
    name: str
    cnpj: str | None
    accounts: tuple[BankAccount, ...]


@dataclass(frozen=True)
class Share:
    partner: str
    share: Fraction
    provision_rate_ppm: int
    bears_fee: bool


@dataclass(frozen=True)
class Contract:
    """One version of a contract, as it was written."""

    id: str
    valid_from: date
    valid_to: date | None
    currency: str
    reference_date: str
    fee_rate_ppm: int | None
    fee_fixed_cents: int | None
    residual: Residual
    remainder_to: str | None
    refund_returns_fee: bool
    corrects: bool
    shares: tuple[Share, ...]

    def weights(self) -> list[int]:
        return whole_weights([share.share for share in self.shares])

    def fee_weights(self) -> list[int]:
        return whole_weights([s.share if s.bears_fee else Fraction(0) for s in self.shares])

    def remainder_position(self, *, of_fee: bool) -> int:
        """Who takes what is left under `remainder_to`: the one named, else the first listed."""
        sharing = [n for n, share in enumerate(self.shares) if share.bears_fee or not of_fee]
        named = [n for n in sharing if self.shares[n].partner == self.remainder_to]
        return (named or sharing)[0]


def whole_weights(shares: Sequence[Fraction]) -> list[int]:
    """The smallest whole numbers in the same proportion."""
    denominator = lcm(*(share.denominator for share in shares))
    weights = [int(share * denominator) for share in shares]
    divisor = gcd(*weights)
    return [weight // divisor for weight in weights]
