"""Approving drafts and revocations."""

from lastro.registry.approval import record_approval
from lastro.registry.audit import Actor
from lastro.registry.outcome import Chosen, Decided
from lastro.store.workspace import Workspace


def approve_drafts(workspace: Workspace, approver: Actor, ids: Chosen = None) -> Decided:
    """Approve the drafts with these ids, or all of them. All are approved, or none."""
    return record_approval(workspace, approver, ids)
