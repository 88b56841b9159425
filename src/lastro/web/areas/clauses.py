"""Reading a contract's document, and drafting a version from it."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Form, Response, UploadFile
from pydantic import Field

from lastro.assistant.clauses.drafting import draft_version, settled
from lastro.assistant.clauses.reading import read_contract
from lastro.assistant.clauses.settling import Supplied
from lastro.assistant.clauses.terms import TERMS
from lastro.assistant.model import model_setup
from lastro.core.errors import NotFoundError
from lastro.evidence.scoped import suggested
from lastro.evidence.scoped.reader import Row
from lastro.formats.limits import CONTRACT_BYTES
from lastro.registry.access import Right
from lastro.web.answers import download
from lastro.web.fields import Body, Flag
from lastro.web.filters import Paged
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.site import Notice
from lastro.web.visit import Here, Visit, url

routes = Routes("suggestions")

_PAGE, _FIELD = "/suggestions/contracts", "set."


class ClausesDraft(Body):
    reading: int
    supplied: dict[str, str] = Field({}, description="By each term's `key`. Marked as yours.")
    usual: bool = Field(False, description="Take the usual value of each term not found.")


async def _posted(visit: Here, usual: Flag = False) -> Supplied:
    return Supplied(_supplied(await visit.request.form()).values, usual)


@routes.get(_PAGE, Right.OVERSEE)
def page(visit: Here, paging: Paged) -> Response:
    found, model = paging.of(suggested.readings(visit.reader)), model_setup(visit.workspace)
    return visit.page("suggestions/readings.html", found=found, model=model)


@routes.get(f"{_PAGE}/reading", Right.OVERSEE)
def reading_page(visit: Here, id: int) -> Response:
    supplied = _supplied(visit.request.query_params)
    partners, contracts = suggested.registered(visit.reader)
    return visit.page(
        "suggestions/reading.html",
        reading=settled(visit.reader, id, supplied),
        supplied=supplied,
        known=TERMS,
        partners=partners,
        contracts=contracts,
    )


@routes.get(f"{_PAGE}/document", Right.OVERSEE)
def document(visit: Here, id: int) -> Response:
    return download(*suggested.document(visit.reader, id))


@routes.post(f"{_PAGE}/read", Right.OPERATE, takes_files=True)
def read(visit: Here, file: UploadFile) -> Response:
    return visit.redirect(f"/jobs/{_start(visit, file).id}")


@routes.post(f"{_PAGE}/draft", Right.OPERATE, other_fields=r"set\..+")
def draft(
    visit: Here, reading: Annotated[int, Form()], supplied: Annotated[Supplied, Depends(_posted)]
) -> Response:
    if still_open := settled(visit.reader, reading, supplied)["open"]:
        # An answer can raise a question of its own, so the page is worked out again with them.
        fields = {_FIELD + key: value for key, value in supplied.values.items()}
        back = url(f"{_PAGE}/reading", fields, id=reading, usual="yes" if supplied.usual else None)
        told = visit.say("{count} term(s) (is|are) still open.", count=len(still_open))
        return visit.redirect(back, Notice(told, is_error=True))
    version = draft_version(visit.workspace, visit.reader, reading, supplied)
    told = visit.say("{version} is a draft, and awaits approval.", version=version)
    return visit.redirect(url("/contracts/version", id=version), told)


@routes.get(f"/api{_PAGE}", Right.OVERSEE)
def api_contract_readings(visit: Here, paging: Paged) -> Row:
    """The documents that were read, newest first, with the versions drafted from each."""
    return paging.of(suggested.readings(visit.reader))


@routes.get(f"/api{_PAGE}/reading", Right.OVERSEE)
def api_contract_reading(visit: Here, id: int) -> Row:
    """Each term with its passages, and the keys of those that are `open`."""
    return settled(visit.reader, id, Supplied())


@routes.get(f"/api{_PAGE}/citations", Right.OVERSEE)
def api_contract_citations(visit: Here, version: str) -> Row:
    """The passages behind each term of a version that was drafted from a document."""
    if not (cited := suggested.citations(visit.reader, version)):
        raise NotFoundError(f"there is no version {version} that was drafted from a document")
    return cited


@routes.post(f"/api{_PAGE}/read", Right.OPERATE, takes_files=True)
def api_read_contract(visit: Here, file: UploadFile) -> Job:
    """Starts a job that reads a PDF or a text file. Its result has the `reading`."""
    return _start(visit, file)


@routes.post(f"/api{_PAGE}/draft", Right.OPERATE)
def api_draft_from_reading(visit: Here, body: ClausesDraft) -> Row:
    """Drafts a version, once no term is open. Someone else approves it."""
    supplied = Supplied(body.supplied, body.usual)
    return {"version": draft_version(visit.workspace, visit.reader, body.reading, supplied)}


def _supplied(fields: Mapping[str, object]) -> Supplied:
    values = {
        name.removeprefix(_FIELD): value
        for name, value in fields.items()
        if name.startswith(_FIELD) and isinstance(value, str)
    }
    return Supplied(values, bool(fields.get("usual")))


def _start(visit: Visit, file: UploadFile) -> Job:
    content, name = file.file.read(CONTRACT_BYTES.most + 1), file.filename or "document"
    CONTRACT_BYTES.check(len(content), name)
    workspace, asker = visit.workspace, visit.asker
    partners, _ = suggested.registered(visit.reader)

    def work(job: Job) -> Row:
        number = read_contract(workspace, asker, content, name, partners, job.report)
        job.then = url(f"{_PAGE}/reading", id=number)
        return {"reading": number}

    return visit.site.jobs.start(asker, "clauses", work, _PAGE)
