"""Approving and discarding drafts."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from lastro.core.contracts import Contract
from lastro.core.errors import RefusedError
from lastro.registry import audit
from lastro.registry.audit import Actor
from lastro.registry.drafts import discard_draft
from lastro.registry.tables import contract_versions, partner_versions, policy_versions
from lastro.registry.timeline import after_approving
from lastro.registry.versions import Version, stored_contracts, stored_partners, stored_versions
from lastro.store.workspace import Workspace


@dataclass(frozen=True)
class Decided:
    """Ids by kind. It also chooses drafts exactly, since a partner and a contract may share one."""

    partners: list[str]
    contracts: list[str]
    policies: list[str]


def approve_drafts(
    workspace: Workspace, approver: Actor, ids: Decided | Collection[str] | None = None
) -> Decided:
    """Approve the drafts with these ids, or all of them. All are approved, or none."""
    with workspace.database.write("registry") as connection:
        drafts = _drafts(connection, ids)
        own = [v.id for each in drafts.values() for v in each if approver.is_named(v.author)]
        if own and workspace.settings.four_eyes:
            raise RefusedError(
                f"{approver.name} is the author of {', '.join(own)}, so someone else must approve: "
                "use --as NAME, or set four_eyes = false in lastro.toml"
            )
        for partner in drafts[partner_versions]:
            _approve(
                connection, approver, partner_versions, partner.id, approved_on=workspace.today()
            )
        _approve_contracts(connection, approver, drafts[contract_versions])
        for policy in drafts[policy_versions]:
            _approve(connection, approver, policy_versions, policy.id)
    return Decided(*([version.id for version in each] for each in drafts.values()))


def discard_drafts(
    workspace: Workspace, actor: Actor, ids: Decided | Collection[str] | None
) -> Decided:
    with workspace.database.write("registry") as connection:
        drafts = _drafts(connection, ids)
        for table, versions in drafts.items():
            for version in versions:
                discard_draft(connection, actor, table, version.id)
    return Decided(*([version.id for version in each] for each in drafts.values()))


def _drafts(
    connection: sa.Connection, ids: Decided | Collection[str] | None
) -> dict[sa.Table, list[Version[Any]]]:
    stored = stored_versions(connection)
    by_kind = astuple(ids) if isinstance(ids, Decided) else [ids] * len(stored)
    drafts, unknown = {}, set[str]()
    for (table, versions), wanted in zip(stored.items(), by_kind, strict=True):
        drafts[table] = [
            v for v in versions if v.status == "draft" and (wanted is None or v.id in wanted)
        ]
        unknown |= set(wanted or ()) - {version.id for version in drafts[table]}
    if not isinstance(ids, Decided):
        unknown -= {version.id for versions in drafts.values() for version in versions}
    if unknown:
        raise RefusedError(f"{min(unknown)} is not a draft: see `lastro contracts list`")
    return drafts


def _approve_contracts(
    connection: sa.Connection, approver: Actor, drafts: list[Version[Contract]]
) -> None:
    stored = stored_contracts(connection)
    partner_ids = {v.terms.id for v in stored_partners(connection) if v.status == "approved"}
    ends = {v.id: v.ends_on for v in after_approving(stored, drafts, partner_ids)}

    # Room is made first, since PostgreSQL refuses an overlap at every step.
    for version in (version for version in stored if version.status == "approved"):
        change = contract_versions.update().where(contract_versions.c.id == version.id)
        if version.id not in ends:
            connection.execute(change.values(status="corrected"))
            audit.record(connection, approver, "contract_versions.correct", version.id)
        elif (ends_on := ends[version.id]) != version.ends_on:
            connection.execute(change.values(ends_on=ends_on))
            audit.record(connection, approver, "contract_versions.end", version.id, on=ends_on)
    for draft in drafts:
        outcome = {"ends_on": ends[draft.id]} if draft.id in ends else {"status": "corrected"}
        _approve(connection, approver, contract_versions, draft.id, **outcome)


def _approve(
    connection: sa.Connection, approver: Actor, table: sa.Table, draft_id: str, **columns: object
) -> None:
    approval = {"status": "approved", "approver": approver.name, "approved_at": datetime.now(UTC)}
    connection.execute(table.update().where(table.c.id == draft_id).values(approval | columns))
    audit.record(connection, approver, f"{table.name}.approve", draft_id)
