"""Writing what is missing as a contracts file, and registering it as drafts."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lastro.drafting.observed import missing_terms
from lastro.evidence.published import open_published
from lastro.lake.engine import Row
from lastro.pipeline.runner import run
from lastro.registry.audit import Actor
from lastro.registry.drafts import LIVE, import_contracts
from lastro.registry.versions import stored_contracts, stored_partners
from lastro.store.files import write_file
from lastro.store.workspace import Workspace

# Nobody typed these terms, so anyone may approve them. An edited copy has its importer as author.
AUTHOR = Actor("lastro")


@dataclass(frozen=True)
class Proposal:
    """`file` is there to be edited and imported. It is None if nothing was missing."""

    file: Path | None
    partners: list[str]
    contracts: list[str]


def draft_contracts(
    workspace: Workspace, *, on_progress: Callable[[str], None] = lambda _: None
) -> Proposal:
    """Run, then draft the partners and contracts that quarantined events call for."""
    run(workspace, on_progress=on_progress)
    with open_published(workspace) as published:
        partners, feeds = missing_terms(published)
    with workspace.database.read() as connection:
        live = [version.terms for version in stored_partners(connection) if version.status in LIVE]
        known_partners = {name for partner in live for name in (partner.id, *partner.recipients)}
        known_contracts = {v.terms.id for v in stored_contracts(connection) if v.status in LIVE}
    owners = {name: partner.id for partner in live for name in partner.recipients}
    texts = [_partner(row) for row in partners if row["partner"] not in known_partners]
    texts += [_contract(row, owners) for row in feeds if row["contract"] not in known_contracts]
    if not texts:
        return Proposal(None, [], [])

    number = 1
    while (file := workspace.root / "drafts" / f"contracts-{number}.toml").exists():
        number += 1
    write_file(file, "\n".join(texts).encode())
    imported = import_contracts(workspace, file, AUTHOR)
    return Proposal(file, imported.partners, imported.contracts)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _partner(row: Row) -> str:
    if "account" in row:
        why = f"CHECK: {row['credits']} credit(s) there equal this partner's payouts"
        accounts = f"[{_quoted(row['account'])}]  # {why}"
    else:
        accounts = "[]  # bank/branch/account. Without one, every row awaits its statement"
    return f"[[partners]]\nid = {_quoted(row['partner'])}\naccounts = {accounts}\n"


def _contract(feed: Row, owners: dict[str, str]) -> str:
    provider, currency = _quoted(feed["provider"]), _quoted(feed["currency"])
    lines = [
        f"[[contracts]]  # for {feed['events']:,} event(s)",
        f"id = {_quoted(feed['contract'])}",
        f"valid_from = {feed['valid_from']}",
        f"currency = {currency}",
        'reference_date = "event"',
        'provision_rate = "0%"  # CHECK: no event says what tax to set aside',
    ]
    if feed["needs_rule"]:
        lines.append(f"applies_to = [{{ provider = {provider}, currency = {currency} }}]")
    if feed["is_split"]:
        lines.append('shares = "as_reported"  # trusts the provider\'s split and fees')
    else:
        partner = _quoted(owners.get(feed["provider"]) or feed["provider"])
        lines.append(f'shares = [{{ partner = {partner}, share = "100%" }}]')
        lines.append('accepted_fees = ["*"]  # trusts the provider\'s fees')
    return "\n".join(lines) + "\n"
