"""Finding what was changed in the registry from outside."""

from collections.abc import Iterator

import sqlalchemy as sa

from lastro.registry import audit
from lastro.registry.tables import contract_versions
from lastro.registry.timeline import DAY
from lastro.registry.versions import stored_contracts, stored_versions


def registry_problems(connection: sa.Connection) -> Iterator[str]:
    for row in audit.broken_links(connection):
        yield f"row {row} of the audit trail was edited, or follows a removed row"

    counts = ("approved", "corrected")
    approved = [version for version in stored_contracts(connection) if version.status in counts]
    counting = {
        (f"{table.name}.approve", version.id)
        for table, versions in stored_versions(connection).items()
        for version in versions
        if version.status == "approved" or (table is contract_versions and version.status in counts)
    }
    actions = {(entry["action"], entry["subject"]) for entry in audit.entries(connection)}
    audited = {action for action in actions if action[0].endswith("_versions.approve")}
    for _, version_id in sorted(audited - counting):
        yield f"{version_id} was approved, and the registry no longer has it so"
    for _, version_id in sorted(counting - audited):
        yield f"{version_id} counts as approved, and the audit trail has no such approval"

    for version in approved:
        start, own = (
            version.terms.valid_from,
            [v for v in approved if v.terms.id == version.terms.id],
        )
        is_corrected = any(v.terms.valid_from == start and v.number > version.number for v in own)
        later = [v.terms.valid_from - DAY for v in own if v.terms.valid_from > start]
        end = version.terms.valid_to or min(later, default=None)
        if is_corrected != (version.status == "corrected"):
            yield f"{version.id} is marked {version.status}, and its history says otherwise"
        elif not is_corrected and (version.valid_from, version.ends_on) != (start, end):
            yield f"the days of {version.id} were edited: it runs from {start} to {end or 'no end'}"
