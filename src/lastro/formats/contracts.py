"""Partners and contracts, from TOML."""

import re
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction

from lastro.core.bank_accounts import normalise_account
from lastro.core.cnpj import normalise_cnpj
from lastro.core.contracts import BankAccount, Contract, Partner, Share
from lastro.core.money import MILLION, parse_cents, parse_currency, parse_rate_ppm
from lastro.core.splitting import Residual
from lastro.formats.toml_file import Section, parse_toml

# A residue times a weight must fit in 64 bits.
MAX_DENOMINATOR = 10**9

_CONTRACT_KEYS = (
    *("id", "valid_from", "valid_to", "currency", "reference_date", "fee_rate", "fee_fixed"),
    *("provision_rate", "residual", "refund_returns_fee", "corrects", "shares"),
)


@dataclass
class ContractsFile:
    """Each contract comes with the line that opens it."""

    partners: list[Partner] = field(default_factory=list)
    contracts: list[tuple[Contract, int]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def parse_contracts(data: bytes, name: str) -> ContractsFile:
    document = parse_toml(data, name)
    document.allow_only(["partners", "contracts"])
    file = ContractsFile()
    for section in document.sections("partners"):
        partner = _partner(section, file.warnings)
        if any(other.id == partner.id for other in file.partners):
            raise section.error("id", f"the partner {partner.id} is listed twice")
        file.partners.append(partner)
    file.contracts = [(_contract(s), s.line_of(None)) for s in document.sections("contracts")]
    if not file.partners and not file.contracts:
        raise document.error(None, "the file has no [[partners]] and no [[contracts]]")
    return file


def _partner(section: Section, warnings: list[str]) -> Partner:
    section.allow_only(["id", "name", "cnpj", "accounts"])
    partner_id, cnpj = section.need("id", str), section.get("cnpj", str)
    try:
        cnpj = cnpj and normalise_cnpj(cnpj)
    except ValueError as error:
        # No figure depends on it, and a partner may be a person or a foreign company.
        warnings.append(str(section.error("cnpj", f"{error}; it is kept as written")))
    accounts = dict.fromkeys(
        _account(section, item) for item in section.get("accounts", list) or []
    )
    return Partner(partner_id, section.get("name", str) or partner_id, cnpj, tuple(accounts))


def _account(partner: Section, item: object) -> BankAccount:
    values = item if isinstance(item, dict) else {"account": item}
    line = partner.line_of("accounts") - 1
    section = Section(values, partner.file, partner.lines[: line + 1], partner.path, line)
    section.allow_only(["account", "valid_from", "valid_to"])
    section.need("account", str)
    number = section.parsed("account", normalise_account) or ""
    return BankAccount(number, *_validity(section))


def _validity(section: Section) -> tuple[date | None, date | None]:
    first, last = section.get("valid_from", date), section.get("valid_to", date)
    if first and last and last < first:
        raise section.error("valid_to", f"valid_to, {last}, is before valid_from, {first}")
    return first, last


def _contract(section: Section) -> Contract:
    section.allow_only(_CONTRACT_KEYS)
    residual, remainder_to = section.parsed("residual", _residual) or ("largest_remainder", None)
    contract = Contract(
        id=section.need("id", str),
        valid_from=section.need("valid_from", date),
        valid_to=_validity(section)[1],
        currency=section.parsed("currency", parse_currency) or "BRL",
        reference_date=section.choice("reference_date", ("sale", "contracting", "event")),
        fee_rate_ppm=section.parsed("fee_rate", parse_rate_ppm),
        fee_fixed_cents=section.parsed("fee_fixed", _fixed_fee),
        residual=residual,
        remainder_to=remainder_to,
        refund_returns_fee=section.flag("refund_returns_fee", default=False),
        corrects=section.flag("corrects", default=False),
        shares=tuple(_share(share, section) for share in section.sections("shares")),
    )
    if problem := _problem_with_shares(contract):
        raise section.error("shares", f"contract {contract.id}: {problem}")
    return contract


def _share(section: Section, contract: Section) -> Share:
    section.allow_only(["partner", "share", "provision_rate", "bears_fee"])
    share = section.parsed("share", _fraction)
    if share is None:
        raise section.error(None, "share is missing")
    rates = [s.parsed("provision_rate", parse_rate_ppm) for s in (section, contract)]
    rate = next((rate for rate in rates if rate is not None), None)
    if rate is None:
        raise contract.error(None, 'provision_rate is missing: write "0%" if there is none')
    return Share(section.need("partner", str), share, rate, section.flag("bears_fee", default=True))


def _problem_with_shares(contract: Contract) -> str | None:
    partners = [share.partner for share in contract.shares]
    total = sum((share.share for share in contract.shares), Fraction(0))
    if repeated := [partner for partner in partners if partners.count(partner) > 1]:
        return f"the partner {repeated[0]} has two shares"
    if total != 1:
        percent = f"{int(total * 100)}.{int(total * MILLION) % 10_000:04}".rstrip("0").rstrip(".")
        return f"the shares add up to {percent}%, and must add up to exactly 100%"
    if not any(share.bears_fee and share.share for share in contract.shares):
        return "nobody bears the fee: set bears_fee = true on a share above zero"
    if sum(contract.weights()) > MAX_DENOMINATOR:
        return "the shares' common denominator is above one billion: use simpler fractions"
    return None


def _fraction(text: str) -> Fraction:
    if match := re.fullmatch(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})", text):
        return Fraction(int(match[1]), int(match[2]))
    return Fraction(parse_rate_ppm(text), MILLION)


def _fixed_fee(text: str) -> int:
    cents = parse_cents(re.sub(r",(?=[0-9]{1,2}$)", ".", text))
    if cents < 0:
        raise ValueError(f"{text!r} is negative")
    return cents


def _residual(text: str) -> tuple[Residual, str | None]:
    policy, _, partner = (part.strip() for part in text.partition(":"))
    match policy, partner:
        case "largest_remainder", "":
            return "largest_remainder", None
        case "listed_order", "":
            return "listed_order", None
        case "remainder_to", _ if partner:
            return "remainder_to", partner
    raise ValueError(f"{text!r} is not largest_remainder, listed_order or remainder_to:PARTNER")
