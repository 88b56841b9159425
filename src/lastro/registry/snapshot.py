"""The approved registry as flat rows, which is how the lake keeps it and the pipeline reads it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import date
from fractions import Fraction
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from lastro.core.contracts import BankAccount, Contract, Partner, whole_weights
from lastro.core.policies import Opening, PayerRule, TaxRate
from lastro.registry.timeline import DAY
from lastro.registry.versions import Registered, Version, stored_registry

Row = dict[str, object]

_POLICY_TABLES = {"payer_rules": PayerRule, "tax_rates": TaxRate, "openings": Opening}


def take_snapshot(connection: sa.Connection) -> dict[str, list[Row]]:
    return registry_rows(stored_registry(connection))


def registry_rows(registered: Registered) -> dict[str, list[Row]]:
    """A revoked contract keeps its terms here, since retracting a split takes its weights."""
    partners: dict[str, list[Version[Partner]]] = defaultdict(list)
    for partner in registered.partners:
        if partner.status == "approved":
            partners[partner.terms.id].append(partner)
    contracts = [v for v in registered.contracts if v.status not in ("draft", "discarded")]
    in_force: dict[str, list[Version[Contract]]] = defaultdict(list)
    for contract in contracts:
        if contract.status == "approved":
            in_force[contract.terms.id].append(contract)
    policies = {v.terms.id: v for v in registered.policies if v.status == "approved"}
    return {
        **{
            name: [
                asdict(version.terms) | {"policy_version_id": version.id} | _approval(version)
                for version in policies.values()
                if isinstance(version.terms, kind)
            ]
            for name, kind in _POLICY_TABLES.items()
        },
        "partners": [_partner_row(history[-1]) for history in partners.values()],
        "accounts": [row for history in partners.values() for row in _account_rows(history)],
        "recipients": _recipient_rows(list(partners.values())),
        "contract_versions": [_contract_row(version) for version in contracts],
        "shares": [row for version in contracts for row in _share_rows(version)],
        "weights": [row for version in contracts for row in _weight_rows(version)],
        "fee_terms": [row for version in contracts for row in _fee_term_rows(version)],
        "rules": [row for v in contracts if v.status != "revoked" for row in _rule_rows(v)],
        "periods": [row for versions in in_force.values() for row in _period_rows(versions)],
    }


def _approval(version: Version[Any]) -> Row:
    fields = ("author", "approver", "approved_at", "source_file", "source_hash")
    return {name: getattr(version, name) for name in fields}


def _partner_row(version: Version[Partner]) -> Row:
    partner = version.terms
    same = {name: getattr(partner, name) for name in ("name", "cnpj", "confirmation", "paid_by")}
    return {"partner": partner.id} | same | _approval(version)


def accounts_ever_held(history: list[Version[Partner]]) -> list[BankAccount]:
    """Every account that the partner has had, so that a new one leaves the past matched."""
    accounts: list[BankAccount] = []
    for version in history:
        listed = version.terms.accounts
        known = {account.number for account in accounts}
        starts = [a.valid_from - DAY for a in listed if a.valid_from and a.number not in known]
        last_day = min(starts, default=version.approved_on)
        accounts = [
            replace(account, valid_to=account.valid_to or last_day)
            for account in accounts
            if account.number not in {each.number for each in listed}
        ] + list(listed)
    return accounts


def _account_rows(history: list[Version[Partner]]) -> Iterator[Row]:
    added_on: dict[str, date | None] = {}
    for version in history:
        day = version.approved_on if added_on else None
        added_on = {account.number: day for account in version.terms.accounts} | added_on
    for account in accounts_ever_held(history):
        yield {
            "partner": history[0].terms.id,
            "account": account.number,
            "valid_from": account.valid_from,
            "valid_to": account.valid_to,
            "needed_from": account.valid_from or added_on[account.number],
        }


def _recipient_rows(histories: list[list[Version[Partner]]]) -> list[Row]:
    """An id that a partner no longer lists stays theirs, unless another lists it now."""
    past = [version.terms for history in histories for version in history]
    present = [history[-1].terms for history in histories]
    owners = {name: p.id for p in past + present for name in (p.id, *p.recipients)}
    return [{"recipient": name, "partner": partner} for name, partner in owners.items()]


def _contract_row(version: Version[Contract]) -> Row:
    contract, bases = version.terms, _bases(version.terms)
    same = (
        *("currency", "reference_date", "fee_rate_ppm", "fee_fixed_cents", "residual"),
        *("split_base", "refund_returns_fee"),
    )
    return {
        "contract_version_id": version.id,
        "contract_id": contract.id,
        "status": version.status,
        "valid_from": version.valid_from,
        "valid_to": version.ends_on,
        **{name: getattr(contract, name) for name in same},
        "fee_terms": contract.described_fee(),
        "accepted_fees": ",".join(contract.accepted_fees) or None,
        "is_as_reported": not contract.shares,
        "fixed_cents": sum(share.fixed_cents for share in contract.shares),
        "has_chargeback_bearers": any(s.share and not s.bears_chargeback for s in contract.shares),
        "gross_denominator": sum(whole_weights(bases["gross"])),
        "fee_denominator": sum(whole_weights(bases["fee"])),
    } | _approval(version)


def _bases(contract: Contract) -> dict[str, list[Fraction | None]]:
    """Where the provider's split stands, all goes to one share: that of the event's partner."""
    return contract.bases() if contract.shares else {"gross": [Fraction(1)], "fee": [Fraction(1)]}


def _share_rows(version: Version[Contract]) -> Iterator[Row]:
    contract = version.terms
    shares = [(s.partner, s.described(), s.provision_rate_ppm) for s in contract.shares]
    as_reported = [(None, "as reported", contract.provision_rate_ppm)]
    for position, (partner, share, rate) in enumerate(shares or as_reported, start=1):
        row = {"position": position, "partner": partner, "share": share, "provision_rate_ppm": rate}
        yield {"contract_version_id": version.id, **row}


def _weight_rows(version: Version[Contract]) -> Iterator[Row]:
    contract = version.terms
    for basis, claims in _bases(contract).items():
        sharing = [n for n, claim in enumerate(claims) if claim is not None]
        weights, taker = whole_weights(claims), contract.remainder_taker(basis)
        for n, weight in enumerate(weights if sharing else []):
            yield {
                "contract_version_id": version.id,
                "basis": basis,
                "position": n + 1,
                "weight": weight,
                "denominator": sum(weights),
                "takes_remainder": n == taker,
            }


def _fee_term_rows(version: Version[Contract]) -> Iterator[Row]:
    for position, term in enumerate(version.terms.fee_terms, start=1):
        yield {"contract_version_id": version.id, "position": position} | asdict(term)


def _rule_rows(version: Version[Contract]) -> Iterator[Row]:
    for number, rule in enumerate(version.terms.rules, start=1):
        for field, value in rule.conditions:
            row = {"rule": number, "conditions": len(rule.conditions), "field": field}
            yield {"contract_version_id": version.id, "value": value} | row


def _period_rows(versions: list[Version[Contract]]) -> Iterator[Row]:
    """Days that do not overlap. Those with several versions, edited in from outside, name none."""
    spans = [
        ((v.valid_from or date.min).toordinal(), (v.ends_on or date.max).toordinal() + 1, v.id)
        for v in versions
    ]
    for start, stop in pairwise(sorted({edge for span in spans for edge in span[:2]})):
        if ids := [version_id for first, after, version_id in spans if first <= start < after]:
            yield {
                "contract_id": versions[0].terms.id,
                "first_day": date.fromordinal(start),
                "last_day": date.fromordinal(stop - 1),
                "contract_version_id": ids[0] if len(ids) == 1 else None,
            }
