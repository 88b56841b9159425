"""Payer rules, tax rates and opening values, from the TOML that also holds contracts."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from lastro.core.bank_accounts import normalise_account
from lastro.core.money import parse_cents, parse_currency, parse_rate_ppm
from lastro.core.policies import Opening, PayerRule, Policy, TaxRate
from lastro.formats.toml_file import Section

MAX_DAYS_LATE = 10
_FEWEST_CHARACTERS = 3


def parse_policies(document: Section) -> Iterator[tuple[Policy, int]]:
    """Each with the line that opens it."""
    lines: dict[str, int] = {}
    for key, read in READERS.items():
        for section in document.sections(key):
            policy = read(section)
            if policy.id in lines:
                raise section.error(None, f"{policy.id} is also on line {lines[policy.id]}")
            lines[policy.id] = section.line_of(None)
            yield policy, lines[policy.id]


def parse_wording(text: str) -> str:
    if sum(map(str.isalnum, text)) < _FEWEST_CHARACTERS or not text.isprintable():
        raise ValueError(f"{text!r} names no payer: give at least three letters or digits")
    return " ".join(text.split())


def parse_month(text: str) -> date:
    """The first day of a month such as 2026-10."""
    if not re.fullmatch(r"(19|20|21)[0-9]{2}-(0[1-9]|1[0-2])", text):
        raise ValueError(f"{text!r} is not a month such as 2026-10")
    return date.fromisoformat(f"{text}-01")


def parse_amount(text: str) -> int:
    return parse_cents(re.sub(r",(?=[0-9]{1,2}$)", ".", text))


def parse_unsigned_amount(text: str) -> int:
    if (cents := parse_amount(text)) < 0:
        raise ValueError(f"{text!r} is negative")
    return cents


def validity(section: Section) -> tuple[date | None, date | None]:
    first, last = section.get("valid_from", date), section.get("valid_to", date)
    if first and last and last < first:
        raise section.error("valid_to", f"valid_to, {last}, is before valid_from, {first}")
    return first, last


def _payer_rule(section: Section) -> PayerRule:
    section.allow_only(PayerRule.__dataclass_fields__)
    provider, _ = section.need("provider", str), section.need("wording", str)
    days_late = section.get("days_late", int) or 0
    if not 0 <= days_late <= MAX_DAYS_LATE:
        raise section.error("days_late", f"days_late must be from 0 to {MAX_DAYS_LATE}")
    wording = section.parsed("wording", parse_wording) or ""
    account = section.parsed("account", normalise_account)
    return PayerRule(provider, wording, account, days_late, *validity(section))


def _tax_rate(section: Section) -> TaxRate:
    section.allow_only(["partner", "month", "rate"])
    month, rate = section.parsed("month", parse_month), section.parsed("rate", parse_rate_ppm)
    if month is None or rate is None:
        raise section.error(None, 'a tax rate needs a month, such as "2026-10", and a rate')
    return TaxRate(section.need("partner", str), month, rate)


def _opening(section: Section) -> Opening:
    section.allow_only(["provider", "partner", "currency", "balance", "debt"])
    balance = section.parsed("balance", parse_amount)
    debt = section.parsed("debt", parse_unsigned_amount)
    if (balance is None) == (debt is None):
        raise section.error(None, "give either a balance, which may be negative, or a debt")
    currency = section.parsed("currency", parse_currency) or "BRL"
    provider, partner = section.need("provider", str), section.need("partner", str)
    return Opening(provider, partner, currency, balance, debt or 0)


READERS: dict[str, Callable[[Section], Policy]] = {
    "payers": _payer_rule,
    "tax_rates": _tax_rate,
    "openings": _opening,
}
