"""The queue of cases, one case, and what a person does with them."""

from typing import Annotated, Literal

from fastapi import Depends, Form, Query, Response, UploadFile
from pydantic import Field

from lastro.closing import deciding
from lastro.core.errors import RefusedError
from lastro.evidence.scoped import cases, rivals, rows
from lastro.evidence.scoped.cases import CaseFilter
from lastro.evidence.scoped.reader import Row
from lastro.formats.limits import ATTACHMENT_BYTES
from lastro.registry.access import Right
from lastro.web.answers import download
from lastro.web.areas.jobs import api_job
from lastro.web.fields import Body, Text
from lastro.web.filters import ByDueDate, Paged, Search, searched
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.running import start_run
from lastro.web.typed_values import typed_month
from lastro.web.visit import Here, Visit, url

routes = Routes("cases")

CaseAction = Literal["accept", "dispute", "carry", "reopen", "assign"]

_SEARCHED = "case_id cause owner provider settlement_batch partner amount detail reason"


class CaseDecision(Body):
    action: CaseAction
    ids: list[str] = Field(default=[], max_length=10_000)
    groups: list[str] = Field(default=[], description="Such as `provider_fee:pagarme`.")
    reason: str = Field(default="", description="For all actions but `assign`.")
    to: str = Field(default="", description="For `carry`: a month. By default, the next.")
    owner: str = Field(default="", max_length=80, description="For `assign`.")
    seen: dict[str, str] = Field(default={}, description="By id, the `seen` that you read.")


class CaseNote(Body):
    id: str
    text: str


class CasePick(Body):
    id: str
    reason: str
    seen: str | None = Field(default=None, description="The `seen` of the record that you read.")
    among: list[str] | None = Field(default=None, description="The records that you compared.")


async def _wanted(
    filters: ByDueDate,
    state: Annotated[str, Query(description="By default, all but `closed`.")] = "",
    cause: str = "",
    owner: str = "",
    partner: str = "",
) -> CaseFilter:
    return CaseFilter(state, cause, owner, partner, filters.currency, filters.days())


async def _ticked(visit: Here) -> dict[str, dict[str, str]]:
    """A field `case:ID` or `group:ID` names what to decide, and its value is what was seen."""
    found: dict[str, dict[str, str]] = {"case": {}, "group": {}}
    for field, seen in (await visit.request.form()).items():
        kind, _, name = field.partition(":")
        if kind in found:
            found[kind][name] = str(seen)
    return found


Wanted = Annotated[CaseFilter, Depends(_wanted)]


@routes.get("/cases", Right.REVIEW)
def listing(
    visit: Here, filters: ByDueDate, search: Search, wanted: Wanted, paging: Paged
) -> Response:
    return visit.page(
        "cases/index.html",
        filters=filters,
        wanted=wanted,
        found=api_cases(visit, search, wanted, paging),
        groups=cases.groups(visit.reader, wanted.cause) if wanted.cause else [],
        partners=rows.choices(visit.reader)["partners"],
    )


@routes.get("/cases/case", Right.REVIEW)
def page(visit: Here, id: str) -> Response:
    return visit.page("cases/case.html", case=api_case(visit, id))


@routes.post("/cases/decide", Right.DECIDE, other_fields="(case|group):.+")
def decide(
    visit: Here,
    ticked: Annotated[dict[str, dict[str, str]], Depends(_ticked)],
    action: Annotated[CaseAction, Form()],
    reason: Text = "",
    to: Text = "",
    owner: Annotated[str, Form(max_length=80)] = "",
    next: Text = "/cases",
) -> Response:
    decision = CaseDecision(
        action=action,
        ids=list(ticked["case"]),
        groups=list(ticked["group"]),
        reason=reason,
        to=to if action == "carry" else "",
        owner=owner if action == "assign" else "",
        seen=ticked["case"] | ticked["group"],
    )
    count = len(api_decide_cases(visit, decision)["cases"])
    return visit.redirect(next, visit.say("Recorded for {count} case(s).", count=count))


@routes.post("/cases/note", Right.DECIDE)
def note(visit: Here, id: Text, text: Text) -> Response:
    api_note_case(visit, CaseNote(id=id, text=text))
    return visit.redirect(url("/cases/case", id=id), visit.say("The note is in the history."))


@routes.post("/cases/attach", Right.DECIDE, takes_files=True)
def attach(visit: Here, id: Text, file: UploadFile) -> Response:
    api_attach_to_case(visit, id, file)
    return visit.redirect(url("/cases/case", id=id), visit.say("The file is attached."))


@routes.post("/cases/pick", Right.DECIDE)
def pick(visit: Here, winner: Text, among: Text, reason: Text) -> Response:
    case_id, _, seen = winner.partition(" ")
    job = _pick(visit, CasePick(id=case_id, reason=reason, seen=seen, among=among.split()))
    return visit.redirect(f"/jobs/{job.id}")


@routes.get("/api/cases", Right.REVIEW)
def api_cases(visit: Here, search: Search, wanted: Wanted, paging: Paged) -> Row:
    """A page of cases, open ones first, with counts by state and by cause that ignore `q`."""
    found = cases.queue(visit.reader, wanted)
    fitting = searched(found["rows"], search, _SEARCHED.split(), visit.language)
    return found | paging.of(fitting)


@routes.get("/api/cases/groups", Right.REVIEW)
def api_case_groups(visit: Here, cause: str = "") -> list[Row]:
    """Your cases by cause and provider or source."""
    return cases.groups(visit.reader, cause)


@routes.get("/api/cases/case", Right.REVIEW)
def api_case(visit: Here, id: str) -> Row:
    """A case with its history, and its row or the records of its conflict."""
    return cases.case_in_full(visit.reader, id) | {"contest": rivals.contest(visit.reader, id)}


@routes.get("/cases/attachment", Right.REVIEW)
@routes.get("/api/cases/attachment", Right.REVIEW)
def api_case_attachment(visit: Here, id: str, decision: int) -> Response:
    """The file that a `decision` in the case's history attached, checked against its hash."""
    found = cases.attachment(visit.reader, id, decision)
    return download(found.path, found.name)


@routes.post("/api/cases/decide", Right.DECIDE)
def api_decide_cases(visit: Here, body: CaseDecision) -> Row:
    """Rule on cases and groups, or assign them: all, or none if one is not as you saw it."""
    if (body.to and body.action != "carry") or (body.owner and body.action != "assign"):
        raise RefusedError("`to` is only for `carry`, and `owner` only for `assign`")
    seen = cases.to_decide(visit.reader, body.action, body.ids, body.groups, body.seen)
    workspace, actor, ids = visit.workspace, visit.actor, list(seen)
    if body.action == "assign":
        return {"cases": deciding.assign(workspace, actor, ids, body.owner)}
    month = typed_month(body.to) if body.to else None
    ruling = (body.action, ids, body.reason)
    return {"cases": deciding.decide(workspace, actor, *ruling, carry_to=month, seen=seen)}


@routes.post("/api/cases/note", Right.DECIDE)
def api_note_case(visit: Here, body: CaseNote) -> Row:
    """Add a note to a case's history."""
    case_id = cases.own_case(visit.reader, body.id)["case_id"]
    return {"cases": deciding.add_note(visit.workspace, visit.actor, case_id, body.text)}


@routes.post("/api/cases/attach", Right.DECIDE, takes_files=True)
def api_attach_to_case(visit: Here, id: Text, file: UploadFile) -> Row:
    """Keep a file with a case, byte for byte."""
    case_id, most = cases.own_case(visit.reader, id)["case_id"], ATTACHMENT_BYTES.most
    data = file.file.read(most + 1)
    if len(data) > most:
        raise RefusedError(ATTACHMENT_BYTES.cause)
    if not (file.filename and data):
        raise RefusedError("choose a file that is not empty")
    attached = deciding.attach_bytes(visit.workspace, visit.actor, case_id, file.filename, data)
    return {"cases": attached}


@routes.post("/api/cases/pick", Right.DECIDE)
def api_pick_winner(visit: Here, body: CasePick) -> Job:
    """Make a record the winner of its conflict. It counts once the job that this starts is done."""
    return api_job(visit, _pick(visit, body).id)


def _pick(visit: Visit, body: CasePick) -> Job:
    among = set(rivals.to_overrule(visit.reader, body.id))
    if body.among is not None:
        among &= {label.upper() for label in body.among}
    [case_id] = deciding.pick_winner(
        visit.workspace, visit.actor, body.id, body.reason, seen=body.seen, among=among
    )
    return start_run(visit, then=url("/cases/case", id=case_id))
