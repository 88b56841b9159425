"""The approved registry as flat rows, which is how the lake keeps it and the pipeline reads it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise

import sqlalchemy as sa

from lastro.core.contracts import BankAccount, Contract, Partner
from lastro.core.money import to_decimal
from lastro.registry.timeline import DAY
from lastro.registry.versions import Version, stored_contracts, stored_partners

Row = dict[str, object]


def take_snapshot(connection: sa.Connection) -> dict[str, list[Row]]:
    partners: dict[str, list[Version[Partner]]] = defaultdict(list)
    for partner in stored_partners(connection):
        if partner.status == "approved":
            partners[partner.terms.id].append(partner)
    contracts = [v for v in stored_contracts(connection) if v.status in ("approved", "corrected")]
    in_force: dict[str, list[Version[Contract]]] = defaultdict(list)
    for contract in contracts:
        if contract.status == "approved":
            in_force[contract.terms.id].append(contract)
    return {
        "partners": [_partner_row(history[-1]) for history in partners.values()],
        "accounts": [row for history in partners.values() for row in _account_rows(history)],
        "contract_versions": [_contract_row(version) for version in contracts],
        "shares": [row for version in contracts for row in _share_rows(version)],
        "periods": [row for versions in in_force.values() for row in _period_rows(versions)],
    }


def _approval(version: Version[Partner] | Version[Contract]) -> Row:
    fields = ("author", "approver", "approved_at", "source_file", "source_hash")
    return {name: getattr(version, name) for name in fields}


def _partner_row(version: Version[Partner]) -> Row:
    partner = version.terms
    return {"partner": partner.id, "name": partner.name, "cnpj": partner.cnpj} | _approval(version)


def _account_rows(history: list[Version[Partner]]) -> Iterator[Row]:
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
    for account in accounts:
        yield {
            "partner": history[0].terms.id,
            "account": account.number,
            "valid_from": account.valid_from,
            "valid_to": account.valid_to,
        }


def _contract_row(version: Version[Contract]) -> Row:
    contract = version.terms
    fixed = contract.fee_fixed_cents
    return {
        "contract_version_id": version.id,
        "contract_id": contract.id,
        "status": version.status,
        "valid_from": version.valid_from,
        "valid_to": version.ends_on,
        "currency": contract.currency,
        "reference_date": contract.reference_date,
        "fee_rate_ppm": contract.fee_rate_ppm,
        "fee_fixed": None if fixed is None else to_decimal(fixed),
        "residual": contract.residual,
        "remainder_to": contract.remainder_to,
        "refund_returns_fee": contract.refund_returns_fee,
        "gross_denominator": sum(contract.weights()),
        "fee_denominator": sum(contract.fee_weights()),
    } | _approval(version)


def _share_rows(version: Version[Contract]) -> Iterator[Row]:
    contract = version.terms
    gross_taker, fee_taker = (contract.remainder_position(of_fee=f) for f in (False, True))
    weights = zip(contract.shares, contract.weights(), contract.fee_weights(), strict=True)
    for position, (share, gross_weight, fee_weight) in enumerate(weights):
        yield {
            "contract_version_id": version.id,
            "position": position + 1,
            "partner": share.partner,
            "gross_weight": gross_weight,
            "fee_weight": fee_weight,
            "takes_gross_remainder": position == gross_taker,
            "takes_fee_remainder": position == fee_taker,
            "provision_rate_ppm": share.provision_rate_ppm,
        }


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
