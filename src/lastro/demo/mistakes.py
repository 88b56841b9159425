"""A wrong file and a wrong contract, which a sample takes in and then takes back."""

from typing import NamedTuple

from lastro.pipeline.approving import approve_drafts
from lastro.pipeline.ingestion import ingest
from lastro.pipeline.withdrawing import withdraw_loads
from lastro.registry.audit import Actor
from lastro.registry.drafts import import_contracts
from lastro.registry.revocations import revoke_version
from lastro.store.workspace import Workspace

AUTHOR, APPROVER = Actor("demo-author"), Actor("demo-approver")
WRONG_FILES, WRONG_CONTRACT = "mistakes/inputs", "mistakes/contract.toml"


class Mistakes(NamedTuple):
    loads: list[str]
    versions: list[str]


def make_mistakes(workspace: Workspace) -> Mistakes:
    versions = import_contracts(workspace, workspace.root / WRONG_CONTRACT, AUTHOR).contracts
    approve_drafts(workspace, APPROVER, versions)
    loads = ingest(workspace, [workspace.root / WRONG_FILES])
    return Mistakes([load.batch_id for load in loads], versions)


def take_back(workspace: Workspace, mistakes: Mistakes) -> None:
    reason = "This commission was never agreed"
    asked = [revoke_version(workspace, each, AUTHOR, reason=reason) for each in mistakes.versions]
    approve_drafts(workspace, APPROVER, [each.id for each in asked])
    withdraw_loads(workspace, AUTHOR, mistakes.loads, "It holds another partner's lines")
