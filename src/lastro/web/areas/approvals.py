"""Deciding on drafts: trying, approving and discarding them, and asking for a revocation."""

from typing import Annotated

from fastapi import Depends, Form, Response
from pydantic import BaseModel

from lastro.closing.dry_run import try_approval
from lastro.core.errors import RefusedError
from lastro.evidence.scoped.reader import Row
from lastro.pipeline.approving import WouldQuarantineError, approve_drafts
from lastro.registry.access import Right
from lastro.registry.approval import discard_drafts
from lastro.registry.outcome import Decided
from lastro.registry.revocations import revoke_version
from lastro.registry.versions import Kind, Revocation
from lastro.web.cells import sentence
from lastro.web.fields import Body, Flag, Text
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.running import start_run
from lastro.web.site import Notice
from lastro.web.visit import Here, local, url

routes = Routes("contracts")

Ids = Annotated[list[str], Form(default_factory=list)]


class Chosen(BaseModel, extra="forbid"):
    """Ids of drafts, by kind."""

    partners: list[str] = []
    contracts: list[str] = []
    policies: list[str] = []
    revocations: list[str] = []

    def drafts(self) -> Decided:
        drafts = Decided(self.partners, self.contracts, self.policies, self.revocations)
        if not drafts.ids:
            raise RefusedError("choose at least one draft")
        return drafts


class Approval(Chosen):
    """Without `allow_quarantine`, it is refused if events that count would go to quarantine."""

    allow_quarantine: bool = False


class Revoking(Body):
    """`kind` is needed where a partner and a contract share the id."""

    id: str
    reason: str
    kind: Kind | None = None


async def _ticked(partners: Ids, contracts: Ids, policies: Ids, revocations: Ids) -> Chosen:
    return Chosen(
        partners=partners, contracts=contracts, policies=policies, revocations=revocations
    )


Ticked = Annotated[Chosen, Depends(_ticked)]


@routes.post("/contracts/approve", Right.APPROVE)
def approve(
    visit: Here, chosen: Ticked, next: Text = "/contracts", allow_quarantine: Flag = False
) -> Response:
    drafts = chosen.drafts()
    try:
        approve_drafts(visit.workspace, visit.actor, drafts, allow_quarantine=allow_quarantine)
    except WouldQuarantineError as refusal:
        notice = Notice(sentence(visit.language.message(str(refusal))), is_error=True)
        return visit.redirect(f"/jobs/{api_try_approval(visit, chosen).id}", notice)
    job, count = start_run(visit, then=local(next)), len(drafts.ids)
    return visit.redirect(f"/jobs/{job.id}", visit.say("{count} draft(s) approved.", count=count))


@routes.post("/contracts/dry-run", Right.APPROVE)
def dry_run(visit: Here, chosen: Ticked, next: Text = "/contracts") -> Response:
    """`next` comes with the form that it shares with the other decisions."""
    return visit.redirect(f"/jobs/{api_try_approval(visit, chosen).id}")


@routes.post("/contracts/discard", Right.OPERATE)
def discard(visit: Here, chosen: Ticked, next: Text = "/contracts") -> Response:
    count = len(discard_drafts(visit.workspace, visit.actor, chosen.drafts()).ids)
    return visit.redirect(next, visit.say("{count} draft(s) discarded.", count=count))


@routes.post("/contracts/revoke", Right.OPERATE)
def revoke(
    visit: Here, id: Text, kind: Annotated[Kind, Form()] = "contracts", reason: Text = ""
) -> Response:
    revoke_version(visit.workspace, id, visit.actor, reason=reason, kind=kind)
    said = visit.say("The revocation awaits approval. Until then, {id} still counts.", id=id)
    return visit.redirect(url("/contracts/version", id=id, kind=kind), said)


@routes.post("/api/contracts/approve", Right.APPROVE)
def api_approve_drafts(visit: Here, chosen: Approval) -> Row:
    """Approve exactly these drafts, all or none, and start the run from which they count."""
    approved = approve_drafts(
        visit.workspace, visit.actor, chosen.drafts(), allow_quarantine=chosen.allow_quarantine
    )
    return {"approved": approved, "job": start_run(visit)}


@routes.post("/api/contracts/dry-run", Right.APPROVE)
def api_try_approval(visit: Here, chosen: Chosen) -> Job:
    """Start a job whose result has the `effects` of approving these drafts. Nothing is stored."""
    workspace, drafts = visit.workspace, chosen.drafts()

    def work(job: Job) -> Row:
        tried = try_approval(workspace, drafts, job.report)
        return {"drafts": tried.outcome, "effects": tried.effects}

    return visit.site.jobs.start(visit.asker, "contracts_dry_run", work)


@routes.post("/api/contracts/discard", Right.OPERATE)
def api_discard_drafts(visit: Here, chosen: Chosen) -> Row:
    """Set these drafts aside, all or none. They stay in the history."""
    return {"discarded": discard_drafts(visit.workspace, visit.actor, chosen.drafts())}


@routes.post("/api/contracts/revoke", Right.OPERATE)
def api_revoke_version(visit: Here, asked: Revoking) -> Revocation:
    """Ask that an approved version stop counting. The request is approved like a draft."""
    return revoke_version(
        visit.workspace, asked.id, visit.actor, reason=asked.reason, kind=asked.kind
    )
