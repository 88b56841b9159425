"""Finding what was changed in the registry from outside."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from lastro.registry import audit
from lastro.registry.tables import TABLES
from lastro.registry.timeline import with_days_in_force
from lastro.registry.versions import KINDS, Registered, stored_registry


def registry_problems(connection: sa.Connection) -> Iterator[str]:
    for row in audit.broken_links(connection):
        yield f"row {row} of the audit trail was edited, or follows a removed row"
    registered, entries = stored_registry(connection), audit.entries(connection)
    yield from _unaudited_approvals(registered, entries)
    yield from _unaudited_revocations(registered, entries)
    yield from _edited_days(registered)


def _unaudited_approvals(registered: Registered, entries: list[dict[str, Any]]) -> Iterator[str]:
    once_approved = {
        "contracts": ("approved", "corrected", "revoked"),
        "revocations": ("approved",),
    }
    for kind, table in TABLES.items():
        statuses = once_approved.get(kind, ("approved", "revoked"))
        counting = {each.id for each in getattr(registered, kind) if each.status in statuses}
        audited = {row["subject"] for row in entries if row["action"] == f"{table.name}.approve"}
        for version_id in sorted(audited - counting):
            yield f"{version_id} was approved, and the registry no longer has it so"
        for version_id in sorted(counting - audited):
            yield f"{version_id} counts as approved, and the audit trail has no such approval"


def _unaudited_revocations(registered: Registered, entries: list[dict[str, Any]]) -> Iterator[str]:
    for kind in KINDS:
        marked = {version.id for version in registered.of(kind) if version.status == "revoked"}
        action = f"{TABLES[kind].name}.revoke"
        audited = {row["subject"] for row in entries if row["action"] == action}
        for version_id in sorted(audited - marked):
            yield f"{version_id} was revoked, and the registry no longer has it so"
        for version_id in sorted(marked - audited):
            yield f"{version_id} is marked revoked, and the audit trail has no such revocation"
    drafted = {r["subject"]: r["details"] for r in entries if r["action"] == "revocations.draft"}
    for each in registered.revocations:
        details = {"kind": each.kind, "version": each.version_id, "reason": each.reason}
        if drafted.get(each.id) != audit.details_text(details):
            yield f"{each.id} is not what the audit trail says was asked"


def _edited_days(registered: Registered) -> Iterator[str]:
    due = {version.id: version for version in with_days_in_force(registered.contracts)}
    for version in (version for version in registered.contracts if version.id in due):
        start, end = version.terms.valid_from, due[version.id].ends_on
        if version.status != due[version.id].status:
            yield f"{version.id} is marked {version.status}, and its history says otherwise"
        elif version.status == "approved" and (version.valid_from, version.ends_on) != (start, end):
            yield f"the days of {version.id} were edited: it runs from {start} to {end or 'no end'}"
