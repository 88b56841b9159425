"""Partners, contracts and policies in every state, as rows for a person to review."""

from dataclasses import asdict
from typing import Any

from lastro.core.contracts import Contract, Partner
from lastro.registry.versions import Version, stored_registry
from lastro.store.workspace import Workspace

Row = dict[str, object]


def list_registry(workspace: Workspace) -> dict[str, list[Row]]:
    with workspace.database.read() as connection:
        stored = stored_registry(connection)
    return {
        "partners": [_partner(version.terms) | _state(version) for version in stored.partners],
        "contracts": [_state(version) | _contract(version) for version in stored.contracts],
        "policies": [_state(v) | {"says": v.terms.described()} for v in stored.policies],
        "revocations": [asdict(revocation) for revocation in stored.revocations],
    }


def _state(version: Version[Any]) -> Row:
    fields = ("id", "status", "author", "approver", "approved_at", "source_file")
    return {name: getattr(version, name) for name in fields}


def _partner(partner: Partner) -> Row:
    accounts = [account.number for account in partner.accounts]
    return asdict(partner) | {"partner": partner.id, "accounts": accounts}


def _contract(version: Version[Contract]) -> Row:
    contract = version.terms
    return {
        "contract_id": contract.id,
        "valid_from": contract.valid_from,
        "valid_to": version.ends_on or contract.valid_to,
        "currency": contract.currency,
        "reference_date": contract.reference_date,
        "fee": contract.described_fee(),
        "shares": [f"{s.partner} {s.described()}" for s in contract.shares] or ["as reported"],
        "applies_to": [" and ".join(map("=".join, rule.conditions)) for rule in contract.rules],
    }
