"""Drafting what the registry lacks, through a contracts file like any other."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lastro.core.policies import PayerRule
from lastro.drafting.draft_text import (
    contract_block,
    notes_on,
    partner_blocks,
    payer_block,
)
from lastro.drafting.observed import missing_terms
from lastro.evidence.published import open_published
from lastro.pipeline.runner import run
from lastro.registry import audit
from lastro.registry.audit import Actor
from lastro.registry.drafts import LIVE, import_toml
from lastro.registry.outcome import chosen_drafts
from lastro.registry.versions import (
    stored_contracts,
    stored_partners,
    stored_policies,
    stored_registry,
)
from lastro.store.files import write_file
from lastro.store.workspace import Workspace

# Of what the command drafts, which has no account. An edited copy has its importer as author.
AUTHOR = Actor("lastro")
# It opens the name under which a proposal is kept, so that a page knows to show its checks.
PROPOSED = "proposed-"


@dataclass(frozen=True)
class Proposal:
    """`file` is there to be edited and imported. It is None if nothing was missing.

    `waiting` are all the drafts that await approval, and `quarantined` counts rejected events.
    `notes` give the real cause where a draft is not what is missing.
    """

    file: Path | None
    partners: list[str]
    contracts: list[str]
    waiting: list[str]
    quarantined: int
    policies: list[str]
    notes: list[str]


def draft_contracts(
    workspace: Workspace,
    *,
    on_progress: Callable[[str], None] = lambda _: None,
    asked_by: Actor | None = None,
) -> Proposal:
    """Run, then draft the partners, accounts, contracts and payer rules that are missing.

    Whoever it is `asked_by` is the author, and so someone else approves.
    """
    run(workspace, on_progress=on_progress)
    with workspace.database.read() as connection:
        partners = {v.terms.id: v.terms for v in stored_partners(connection) if v.status in LIVE}
        contracts = [v for v in stored_contracts(connection) if v.status in LIVE]
        rules = [v.terms for v in stored_policies(connection) if v.status in LIVE]
    with open_published(workspace) as published:
        seen = missing_terms(published, contracts)
    notes = notes_on(seen)
    ruled = {rule.provider for rule in rules if isinstance(rule, PayerRule)}
    owners = {name: partner.id for partner in partners.values() for name in partner.recipients}
    texts = partner_blocks(seen, list(partners.values()))
    texts += [contract_block(feed, owners) for feed in seen.feeds]
    texts += [payer_block(payer) for payer in seen.payers if payer["provider"] not in ruled]
    if not texts:
        return Proposal(None, [], [], _waiting(workspace), seen.quarantined, [], notes)

    workspace.require_writable()
    number = 1
    while (file := workspace.root / "drafts" / f"contracts-{number}.toml").exists():
        number += 1
    write_file(file, data := "\n".join(texts).encode())
    found = import_toml(workspace, data, Path(PROPOSED + file.name), asked_by or AUTHOR)
    if asked_by:
        drafted = found.partners + found.contracts + found.policies
        with workspace.database.write("registry") as connection:
            audit.record(connection, asked_by, "drafts.propose", file.name, drafted=drafted)
    left = _waiting(workspace), seen.quarantined
    return Proposal(file, found.partners, found.contracts, *left, found.policies, notes)


def _waiting(workspace: Workspace) -> list[str]:
    with workspace.database.read() as connection:
        return chosen_drafts(stored_registry(connection), None).ids
