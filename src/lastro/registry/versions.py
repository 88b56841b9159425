"""Stored versions of partners, contracts and policies, and their terms as JSON."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date, datetime
from fractions import Fraction
from typing import Any, Generic, Literal, TypeVar, get_args

import sqlalchemy as sa

from lastro.core.contracts import BankAccount, Contract, FeeTerm, Partner, Rule, Share
from lastro.core.policies import Opening, PayerRule, Policy, TaxRate
from lastro.registry.tables import contract_versions, partner_versions, policy_versions, revocations

Terms = TypeVar("Terms", Partner, Contract, Policy)
Kind = Literal["partners", "contracts", "policies"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Version(Generic[Terms]):
    id: str
    number: int
    terms: Terms
    status: str
    source_file: str
    source_hash: str
    author: str
    approver: str | None = None
    approved_at: datetime | None = None
    # A partner's day of approval, and a contract's days in force.
    approved_on: date | None = None
    valid_from: date | None = None
    ends_on: date | None = None
    drafted_at: datetime | None = None


@dataclass(frozen=True)
class Revocation:
    """A request that a version stop counting. It takes effect when its `status` is approved."""

    id: str
    kind: Kind
    version_id: str
    reason: str
    status: str
    author: str
    drafted_at: datetime
    approver: str | None = None
    approved_at: datetime | None = None


@dataclass(frozen=True)
class Registered:
    """All that the registry holds, in every state."""

    partners: list[Version[Partner]]
    contracts: list[Version[Contract]]
    policies: list[Version[Policy]]
    revocations: list[Revocation]

    def of(self, kind: Kind) -> list[Version[Any]]:
        versions: list[Version[Any]] = getattr(self, kind)
        return versions


def stored_registry(connection: sa.Connection) -> Registered:
    rows = connection.execute(sa.select(revocations)).mappings()
    return Registered(
        stored_partners(connection),
        stored_contracts(connection),
        stored_policies(connection),
        sorted((Revocation(**row) for row in rows), key=lambda each: (each.drafted_at, each.id)),
    )


def stored_partners(connection: sa.Connection) -> list[Version[Partner]]:
    return _stored(connection, partner_versions, _partner)


def stored_contracts(connection: sa.Connection) -> list[Version[Contract]]:
    return _stored(connection, contract_versions, _contract)


def stored_policies(connection: sa.Connection) -> list[Version[Policy]]:
    return _stored(connection, policy_versions, _policy)


def stored_versions(connection: sa.Connection) -> dict[sa.Table, list[Version[Any]]]:
    return {
        partner_versions: stored_partners(connection),
        contract_versions: stored_contracts(connection),
        policy_versions: stored_policies(connection),
    }


def terms_json(terms: Partner | Contract | Policy) -> str:
    return json.dumps(asdict(terms), default=str, sort_keys=True)


def _stored(
    connection: sa.Connection, table: sa.Table, read: Callable[[dict[str, Any]], Terms]
) -> list[Version[Terms]]:
    versions = []
    for row in connection.execute(sa.select(table)).mappings():
        fields = {name: row[name] for name in Version.__dataclass_fields__ if name in row}
        fields["terms"] = read(json.loads(row["terms"]))
        versions.append(Version(**fields))
    # Sorted here, since the two databases order text differently.
    return sorted(versions, key=lambda version: (version.terms.id, version.number))


def _dated(values: dict[str, Any]) -> dict[str, Any]:
    days = ("valid_from", "valid_to")
    return values | {key: values[key] and date.fromisoformat(values[key]) for key in days}


def _partner(values: dict[str, Any]) -> Partner:
    values["accounts"] = tuple(BankAccount(**_dated(account)) for account in values["accounts"])
    values["recipients"] = tuple(values["recipients"])
    return Partner(**values)


def _contract(values: dict[str, Any]) -> Contract:
    values["shares"] = tuple(Share(**s | {"share": Fraction(s["share"])}) for s in values["shares"])
    values["fee_terms"] = tuple(FeeTerm(**term) for term in values["fee_terms"])
    values["rules"] = tuple(Rule(tuple(map(tuple, r["conditions"]))) for r in values["rules"])
    values["accepted_fees"] = tuple(values["accepted_fees"])
    return Contract(**_dated(values))


def _policy(values: dict[str, Any]) -> Policy:
    if "wording" in values:
        return PayerRule(**_dated(values))
    if "month" in values:
        return TaxRate(values["partner"], date.fromisoformat(values["month"]), values["rate_ppm"])
    return Opening(**values)
