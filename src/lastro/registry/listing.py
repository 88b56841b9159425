"""Partners and contracts in every state, as rows for a person to review."""

from lastro.core.contracts import Contract, Partner
from lastro.core.money import format_fee, format_share
from lastro.registry.versions import Version, stored_contracts, stored_partners
from lastro.store.workspace import Workspace

Row = dict[str, object]


def list_registry(workspace: Workspace) -> dict[str, list[Row]]:
    with workspace.database.read() as connection:
        partners, contracts = stored_partners(connection), stored_contracts(connection)
    return {
        "partners": [_state(version) | _partner(version.terms) for version in partners],
        "contracts": [_state(version) | _contract(version) for version in contracts],
    }


def _state(version: Version[Partner] | Version[Contract]) -> Row:
    fields = ("id", "status", "author", "approver", "approved_at", "source_file")
    return {name: getattr(version, name) for name in fields}


def _partner(partner: Partner) -> Row:
    accounts = [account.number for account in partner.accounts]
    return {"partner": partner.id, "name": partner.name, "cnpj": partner.cnpj, "accounts": accounts}


def _contract(version: Version[Contract]) -> Row:
    contract = version.terms
    return {
        "contract_id": contract.id,
        "valid_from": contract.valid_from,
        "valid_to": version.ends_on or contract.valid_to,
        "currency": contract.currency,
        "reference_date": contract.reference_date,
        "fee": format_fee(contract.fee_rate_ppm, contract.fee_fixed_cents),
        "shares": [f"{share.partner} {format_share(share.share)}" for share in contract.shares],
    }
