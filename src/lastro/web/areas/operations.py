"""Operations: what arrived, what did not count, and what was done."""

from typing import Annotated, Literal

from fastapi import Form, Query, Response

from lastro.closing.handing_over import withdraw_loads
from lastro.core.errors import RefusedError
from lastro.evidence.scoped import activity, loads, uncounted
from lastro.evidence.scoped.health import health
from lastro.evidence.scoped.reader import Row
from lastro.pipeline.schemas import approve_schemas
from lastro.pipeline.withdrawing import restore_loads
from lastro.registry.access import Right
from lastro.web.fields import Body, Text
from lastro.web.filters import Paged, Words, searched
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.running import start_run
from lastro.web.visit import Here, Visit

routes = Routes("operations")

Status = Literal["", "processed", "landed", "schema_pending", "resent", "failed", "withdrawn"]
LoadId = Annotated[str, Query(description="Such as L000003.")]

_MOST_FILES_NAMED = 10


class Approval(Body):
    source: str
    version: int


class Withdrawal(Body):
    loads: list[str]
    reason: str


@routes.get("/operations", Right.OVERSEE)
def health_page(visit: Here) -> Response:
    return visit.page("operations/health.html", health=health(visit.reader))


@routes.get("/api/operations", Right.OVERSEE)
def api_operations(visit: Here) -> Row:
    """Each source's delay against its cadence, the coverage, and counts of what needs a person."""
    return health(visit.reader)


@routes.get("/operations/loads", Right.OVERSEE)
def loads_page(
    visit: Here, paging: Paged, source: str = "", status: Status = "", q: Words = ""
) -> Response:
    return visit.page(
        "operations/loads.html",
        found=api_loads(visit, paging, source, status, q),
        sources=loads.source_names(visit.reader),
    )


@routes.get("/api/operations/loads", Right.OVERSEE)
def api_loads(
    visit: Here, paging: Paged, source: str = "", status: Status = "", q: Words = ""
) -> Row:
    """The files received, newest first. Once run, received = accepted + duplicate + rejected."""
    if source:
        loads.require_source(visit.reader, source)
    rows = (
        load
        for load in loads.loads(visit.reader)
        if source in ("", load["source"]) and status in ("", load["status"])
    )
    return paging.of(searched(rows, q, ("batch_id", "received_as"), visit.language))


@routes.post("/operations/loads/withdraw", Right.OPERATE)
def withdraw(visit: Here, load: Text, reason: Text) -> Response:
    return visit.redirect(
        f"/jobs/{api_withdraw(visit, Withdrawal(loads=[load], reason=reason)).id}"
    )


@routes.post("/api/operations/loads/withdraw", Right.OPERATE)
def api_withdraw(visit: Here, body: Withdrawal) -> Job:
    """Take files out of the figures, and run as a job. Their originals stay."""
    withdraw_loads(visit.workspace, visit.actor, body.loads, body.reason)
    return start_run(visit, then="/operations/loads")


@routes.post("/operations/loads/restore", Right.OPERATE)
def restore(visit: Here, load: Text, reason: Text) -> Response:
    return visit.redirect(f"/jobs/{api_restore(visit, Withdrawal(loads=[load], reason=reason)).id}")


@routes.post("/api/operations/loads/restore", Right.OPERATE)
def api_restore(visit: Here, body: Withdrawal) -> Job:
    """Put withdrawn files back, and run as a job."""
    restore_loads(visit.workspace, visit.actor, body.loads, body.reason)
    return start_run(visit, then="/operations/loads")


@routes.get("/operations/failed", Right.OVERSEE)
def failed_page(visit: Here, paging: Paged) -> Response:
    return visit.page("operations/failed.html", found=api_loads(visit, paging, status="failed"))


@routes.get("/operations/quarantine", Right.OVERSEE)
def quarantine_page(
    visit: Here, paging: Paged, reason: str = "", owner: str = "", load: LoadId = ""
) -> Response:
    found = api_quarantine(visit, paging, reason, owner, load)
    return visit.page("operations/quarantine.html", found=found)


@routes.get("/api/operations/quarantine", Right.OVERSEE)
def api_quarantine(
    visit: Here, paging: Paged, reason: str = "", owner: str = "", load: LoadId = ""
) -> Row:
    """Records in quarantine. `groups` counts them all by reason and owner, whatever the filter."""
    rows = uncounted.quarantined(
        visit.reader, paging.offset, paging.size, reason=reason, owner=owner, load=load
    )
    return {"groups": uncounted.quarantine_groups(visit.reader)} | paging.around(*rows)


@routes.get("/operations/duplicates", Right.OVERSEE)
def duplicates_page(visit: Here, paging: Paged, load: LoadId = "") -> Response:
    received = loads.loads(visit.reader)
    return visit.page(
        "operations/duplicates.html",
        found=api_duplicates(visit, paging, load),
        repeating=sorted((f for f in received if f["duplicate"]), key=lambda f: -f["duplicate"]),
        resent=[file for file in received if file["status"] == "resent"],
        most=_MOST_FILES_NAMED,
    )


@routes.get("/api/operations/duplicates", Right.OVERSEE)
def api_duplicates(visit: Here, paging: Paged, load: LoadId = "") -> Row:
    """Records that came again and count once, each with the record that it `repeats`."""
    return paging.around(*uncounted.duplicates(visit.reader, paging.offset, paging.size, load=load))


@routes.get("/operations/missing-contracts", Right.OVERSEE)
def missing_contracts_page(visit: Here, paging: Paged) -> Response:
    found = api_missing_contracts(visit, paging)
    return visit.page("operations/missing_contracts.html", found=found)


@routes.get("/api/operations/missing-contracts", Right.OVERSEE)
def api_missing_contracts(visit: Here, paging: Paged) -> Row:
    """Events in quarantine for want of a contract or a partner, in groups, the largest first."""
    return paging.of(uncounted.wanting_terms(visit.reader))


@routes.get("/operations/schemas", Right.OVERSEE)
def schemas_page(visit: Here, paging: Paged) -> Response:
    schemas = loads.schemas(visit.reader)
    return visit.page(
        "operations/schemas.html",
        pending=[schema for schema in schemas if schema["is_pending"]],
        found=paging.of([schema for schema in schemas if not schema["is_pending"]]),
    )


@routes.get("/api/operations/schemas", Right.OVERSEE)
def api_schemas(visit: Here, paging: Paged) -> Row:
    """The fields that each source sends, and what changed. Those that await approval come first."""
    return paging.of(loads.schemas(visit.reader))


@routes.post("/operations/schemas/approve", Right.OPERATE)
def approve(visit: Here, source: Text, version: Annotated[int, Form()]) -> Response:
    return visit.redirect(f"/jobs/{_approve(visit, source, version).id}")


@routes.post("/api/operations/schemas/approve", Right.OPERATE)
def api_approve_schemas(visit: Here, body: Approval) -> Job:
    """Approve all that is pending for a source, whose latest is `version`, and run as a job."""
    return _approve(visit, body.source, body.version)


@routes.get("/operations/runs", Right.OVERSEE)
def runs_page(visit: Here, paging: Paged) -> Response:
    return visit.page("operations/runs.html", found=api_runs(visit, paging))


@routes.get("/api/operations/runs", Right.OVERSEE)
def api_runs(visit: Here, paging: Paged) -> Row:
    """The runs that published or failed, newest first."""
    return paging.around(*activity.runs(visit.reader, paging.offset, paging.size))


@routes.get("/operations/audit", Right.OVERSEE)
def audit_page(visit: Here, paging: Paged, action: str = "", q: Words = "") -> Response:
    return visit.page(
        "operations/audit.html",
        found=api_audit_trail(visit, paging, action, q),
        actions=activity.audit_actions(visit.reader),
    )


@routes.get("/api/operations/audit", Right.OVERSEE)
def api_audit_trail(visit: Here, paging: Paged, action: str = "", q: Words = "") -> Row:
    """Who did what, newest first."""
    rows = activity.audit_entries(visit.reader, paging.offset, paging.size, action=action, search=q)
    return paging.around(*rows)


def _approve(visit: Visit, source: str, version: int) -> Job:
    """`version` shows that the person saw every change that they approve."""
    own = [s for s in loads.schemas(visit.reader) if s["is_pending"] and s["source"] == source]
    if own and own[-1]["version"] != version:
        raise RefusedError(
            f"the latest change of {source} is not the one approved: review it again"
        )
    approve_schemas(visit.workspace, visit.actor, [source])
    return start_run(visit, then="/operations/schemas")
