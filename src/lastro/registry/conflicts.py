"""Approved versions that cannot all hold at once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from lastro.core.contracts import Contract, Partner
from lastro.core.policies import PayerRule
from lastro.registry.account_claims import rival_claims
from lastro.registry.versions import Registered, Version


@dataclass(frozen=True)
class Conflict:
    """`key` stays the same for as long as the conflict lasts, whatever its wording.

    One that `needs_a_revocation` may be drafted, since a partner's only version can be revoked
    only once another is drafted to take its place.
    """

    key: tuple[str, ...]
    described: str
    needs_a_revocation: bool = False


def new_conflicts(before: Registered, after: Registered) -> Iterator[Conflict]:
    """One that the registry already has is let be, or it would block the change that mends it."""
    known = {conflict.key for conflict in _conflicts(before)}
    return (conflict for conflict in _conflicts(after) if conflict.key not in known)


def _conflicts(registered: Registered) -> Iterator[Conflict]:
    partners = {v.terms.id: v.terms for v in registered.partners if v.status == "approved"}
    contracts = [version for version in registered.contracts if version.status == "approved"]
    yield from _shared_recipients(partners)
    yield from _shared_accounts(registered.partners)
    yield from _wrong_payers(partners)
    yield from _missing_partners(registered, partners)
    yield from _clashing_versions(contracts)


def _shared_recipients(partners: dict[str, Partner]) -> Iterator[Conflict]:
    owners: dict[str, str] = {}
    for partner in partners.values():
        for recipient in (partner.id, *partner.recipients):
            if (other := owners.setdefault(recipient, partner.id)) != partner.id:
                key = ("recipient", recipient, other, partner.id)
                yield Conflict(key, f"{recipient} names both {other} and {partner.id}")


def _shared_accounts(versions: list[Version[Partner]]) -> Iterator[Conflict]:
    for one, other in rival_claims(versions):
        key = ("account", one.partner, one.account, other.partner, other.account)
        text = f"the account {one.account} would be both {one.partner}'s and {other.partner}'s"
        if former := next((claim for claim in (one, other) if claim.is_former), None):
            advice = (
                f"it stays {former.partner}'s until {former.last_day}. Give a later valid_from, "
                "or revoke the version that had it by mistake"
            )
        else:
            advice = "if it changed hands, give one a valid_to and the other a later valid_from"
        yield Conflict(key, f"{text}: {advice}", needs_a_revocation=former is not None)


def _wrong_payers(partners: dict[str, Partner]) -> Iterator[Conflict]:
    for partner in partners.values():
        payer = partners.get(partner.paid_by or "")
        if partner.paid_by and (payer is None or payer.paid_by):
            cause = "is paid by another in turn" if payer else "is not a partner"
            key = ("paid_by", partner.id, partner.paid_by)
            yield Conflict(key, f"{partner.id} is paid_by {partner.paid_by}, who {cause}")


def _missing_partners(registered: Registered, partners: dict[str, Partner]) -> Iterator[Conflict]:
    named = [
        (version.id, partner)
        for version in registered.contracts
        if version.status == "approved"
        for partner in version.terms.partner_ids()
    ]
    policies = {v.terms.id: v for v in registered.policies if v.status == "approved"}
    named += [
        (v.id, v.terms.partner) for v in policies.values() if not isinstance(v.terms, PayerRule)
    ]
    for version_id, partner in named:
        if partner not in partners:
            text = f"{version_id} names {partner}, who would have no approved version"
            yield Conflict(("partner", version_id, partner), text)


def _clashing_versions(contracts: list[Version[Contract]]) -> Iterator[Conflict]:
    """A version that a revocation brings back may not fit those approved in the meantime."""
    histories = defaultdict(list)
    for version in sorted(contracts, key=lambda version: version.terms.valid_from):
        histories[version.terms.id].append(version)
    for first, second in (pair for history in histories.values() for pair in pairwise(history)):
        both = f"{first.id} and {second.id}"
        if (first.ends_on or date.max) >= second.terms.valid_from:
            text = f"{both} would both be in force on {second.terms.valid_from}: revoke one first"
            yield Conflict(("days", first.id, second.id), text)
        elif first.terms.reference_date != second.terms.reference_date:
            text = f"{both} would differ in reference_date: revoke one first"
            yield Conflict(("reference_date", first.id, second.id), text)
