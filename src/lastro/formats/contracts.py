"""Partners and contracts, from TOML."""

import re
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction

from lastro.core.bank_accounts import normalise_account
from lastro.core.cnpj import normalise_cnpj
from lastro.core.contracts import (
    BankAccount,
    Contract,
    FeeTerm,
    Partner,
    Rule,
    Share,
    whole_weights,
)
from lastro.core.money import MILLION, parse_currency, parse_rate_ppm
from lastro.core.policies import Policy
from lastro.core.splitting import Residual
from lastro.formats.policies import READERS, parse_policies, parse_unsigned_amount, validity
from lastro.formats.toml_file import Section, parse_toml

# A residue times a weight must fit in 64 bits.
MAX_DENOMINATOR = 10**9

_CONTRACT_KEYS = (
    *("id", "valid_from", "valid_to", "currency", "reference_date", "fee_rate", "fee_fixed"),
    *("provision_rate", "residual", "refund_returns_fee", "corrects", "shares"),
    *("fees", "accepted_fees", "split_base", "applies_to"),
)
_RULE_FIELDS = (
    *("provider", "source", "payment_id", "order_id", "method", "description", "currency"),
)
AS_REPORTED = "as_reported"


@dataclass
class ContractsFile:
    """Each contract and policy comes with the line that opens it."""

    partners: list[Partner] = field(default_factory=list)
    contracts: list[tuple[Contract, int]] = field(default_factory=list)
    policies: list[tuple[Policy, int]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def parse_contracts(data: bytes, name: str) -> ContractsFile:
    document = parse_toml(data, name)
    document.allow_only(["partners", "contracts", *READERS])
    file = ContractsFile()
    ids = set()
    for section in document.sections("partners"):
        partner = _partner(section, file.warnings)
        if partner.id in ids:
            raise section.error("id", f"the partner {partner.id} is listed twice")
        ids.add(partner.id)
        file.partners.append(partner)
    file.contracts = [(_contract(s), s.line_of(None)) for s in document.sections("contracts")]
    file.policies = list(parse_policies(document))
    if not (file.partners or file.contracts or file.policies):
        raise document.error(None, "the file has no [[partners]] and no [[contracts]]")
    return file


def _partner(section: Section, warnings: list[str]) -> Partner:
    section.allow_only(Partner.__dataclass_fields__)
    partner_id, cnpj = section.need("id", str), section.get("cnpj", str)
    try:
        cnpj = cnpj and normalise_cnpj(cnpj)
    except ValueError as error:
        # No figure depends on it, and a partner may be a person or a foreign company.
        warnings.append(str(section.error("cnpj", f"{error}; it is kept as written")))
    accounts = dict.fromkeys(
        _account(section, item) for item in section.get("accounts", list) or []
    )
    name = section.get("name", str) or partner_id
    confirmation = section.choice("confirmation", ("bank", "provider"))
    if (paid_by := section.get("paid_by", str)) and confirmation == "provider":
        raise section.error("paid_by", f"the debits of {paid_by} confirm it: remove confirmation")
    recipients = section.texts("recipients")
    return Partner(partner_id, name, cnpj, tuple(accounts), recipients, confirmation, paid_by)


def _account(partner: Section, item: object) -> BankAccount:
    values = item if isinstance(item, dict) else {"account": item}
    line = partner.line_of("accounts") - 1
    section = Section(values, partner.file, partner.lines, partner.path, line, line + 1)
    section.allow_only(["account", "valid_from", "valid_to"])
    section.need("account", str)
    number = section.parsed("account", normalise_account) or ""
    return BankAccount(number, *validity(section))


def _contract(section: Section) -> Contract:
    section.allow_only(_CONTRACT_KEYS)
    residual, remainder_to = section.parsed("residual", _residual) or ("largest_remainder", None)
    is_as_reported = section.values.get("shares") == AS_REPORTED
    if is_as_reported:
        _check_as_reported(section)
    shares = [] if is_as_reported else section.sections("shares")
    contract = Contract(
        id=section.need("id", str),
        valid_from=section.need("valid_from", date),
        valid_to=validity(section)[1],
        currency=section.parsed("currency", parse_currency) or "BRL",
        reference_date=section.choice("reference_date", ("sale", "contracting", "event")),
        fee_rate_ppm=section.parsed("fee_rate", parse_rate_ppm),
        fee_fixed_cents=section.parsed("fee_fixed", parse_unsigned_amount),
        fee_terms=tuple(map(_fee_term, section.sections("fees"))),
        accepted_fees=tuple(sorted({kind.lower() for kind in section.texts("accepted_fees")})),
        provision_rate_ppm=_provision_rate(section) if is_as_reported else None,
        residual=residual,
        remainder_to=remainder_to,
        split_base=section.choice("split_base", ("gross", "net")),
        refund_returns_fee=section.flag("refund_returns_fee", default=False),
        corrects=section.flag("corrects", default=False),
        rules=tuple(map(_rule, section.sections("applies_to"))),
        shares=tuple(_share(share, section) for share in shares),
    )
    if not is_as_reported and (problem := _problem_with_shares(contract)):
        raise section.error("shares", f"contract {contract.id}: {problem}")
    return contract


def _check_as_reported(section: Section) -> None:
    terms = ("fee_rate", "fee_fixed", "fees", "accepted_fees", "split_base", "refund_returns_fee")
    for key in terms:
        if key in section.values:
            cause = f"{key} has no effect where the provider's split and fees stand: remove it"
            raise section.error(key, cause)


def _share(section: Section, contract: Section) -> Share:
    flags = ("bears_fee", "bears_chargeback")
    section.allow_only(["partner", "share", "amount", "provision_rate", *flags])
    share, fixed = (
        section.parsed("share", _fraction),
        section.parsed("amount", parse_unsigned_amount),
    )
    if (share is None) == (not fixed):
        raise section.error(None, "give either a share, or an amount above zero")
    bears_fee, bears_chargeback = (section.flag(flag, default=not fixed) for flag in flags)
    if fixed and (bears_fee or bears_chargeback):
        raise section.error(None, "fees and chargebacks are borne by share, and this is an amount")
    partner, rate = section.need("partner", str), _provision_rate(section, contract)
    return Share(partner, share or Fraction(0), fixed or 0, rate, bears_fee, bears_chargeback)


def _provision_rate(*sections: Section) -> int:
    rates = [section.parsed("provision_rate", parse_rate_ppm) for section in sections]
    rate = next((rate for rate in rates if rate is not None), None)
    if rate is None:
        raise sections[-1].error(None, 'provision_rate is missing: write "0%" if there is none')
    return rate


def _fee_term(section: Section) -> FeeTerm:
    section.allow_only(["method", "installments", "fee_rate", "fee_fixed"])
    method = section.get("method", str)
    fewest, most = section.parsed("installments", _count_range) or (None, None)
    rate, fixed = (
        section.parsed("fee_rate", parse_rate_ppm),
        section.parsed("fee_fixed", parse_unsigned_amount),
    )
    if (method is None and fewest is None) or (rate is None and fixed is None):
        raise section.error(None, "a fee needs method or installments, and fee_rate or fee_fixed")
    return FeeTerm(method and method.lower(), fewest, most, rate, fixed)


def _rule(section: Section) -> Rule:
    section.allow_only([*_RULE_FIELDS, "partners"])
    fields = [(name, section.need(name, str)) for name in _RULE_FIELDS if name in section.values]
    conditions = fields + [("partner", partner) for partner in section.texts("partners")]
    if not conditions:
        raise section.error(None, 'a rule needs a condition, such as provider = "psp"')
    return Rule(tuple(sorted(conditions)))


def _problem_with_shares(contract: Contract) -> str | None:
    partners = [share.partner for share in contract.shares]
    total = sum((share.share for share in contract.shares), Fraction(0))
    if repeated := [partner for partner in partners if partners.count(partner) > 1]:
        return f"the partner {repeated[0]} has two shares"
    if total != 1:
        percent = f"{int(total * 100)}.{int(total * MILLION) % 10_000:04}".rstrip("0").rstrip(".")
        return f"the shares add up to {percent}%, and must add up to exactly 100%"
    bases = contract.bases()
    for basis in ("fee", "chargeback"):
        if not any(bases[basis]):
            return f"nobody bears the {basis}: set bears_{basis} = true on a share above zero"
    if any(sum(whole_weights(claims)) > MAX_DENOMINATOR for claims in bases.values()):
        return "the shares' common denominator is above one billion: use simpler fractions"
    return None


def _count_range(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]{0,3})(?: ?- ?([1-9][0-9]{0,3}))?", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise ValueError(f'{text!r} is not a count such as 1, or a range such as "2-6"')
    return int(match[1]), int(match[2] or match[1])


def _fraction(text: str) -> Fraction:
    if match := re.fullmatch(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})", text):
        return Fraction(int(match[1]), int(match[2]))
    return Fraction(parse_rate_ppm(text), MILLION)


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
