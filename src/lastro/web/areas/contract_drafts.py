"""Drafting contracts and partners: from a form, from a file, or from what has been seen."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import Depends, Query, Request, Response, UploadFile

from lastro.core.errors import InputError, RefusedError
from lastro.drafting.draft_text import checks_in
from lastro.drafting.proposal import draft_contracts
from lastro.evidence.scoped.contracts import Registry
from lastro.evidence.scoped.reader import Row
from lastro.formats.limits import SETUP_UPLOAD_BYTES
from lastro.pipeline.contract_files import import_upload
from lastro.registry.access import Right
from lastro.registry.drafts import Imported
from lastro.web.cells import sentence
from lastro.web.contract_drafting import FieldError, Form, draft_form, holds_all_of, is_filled
from lastro.web.contract_forms import ROWS, ContractForm, PartnerForm
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.site import Notice
from lastro.web.visit import Here, Visit, url

routes = Routes("contracts")

_MOST_WARNINGS = 5
_FEWEST_ROWS = {"shares": 2}
_FORMS: dict[str, type[Form]] = {"contracts": ContractForm, "partners": PartnerForm}

FormKind = Literal["contracts", "partners"]


@dataclass(frozen=True)
class Sent:
    """`more` names the table that wants another row, when that is all that was asked."""

    based_on: str
    more: str
    fields: list[tuple[str, str]]


async def _sent(request: Request) -> Sent:
    # Of two fields with one name the last stands, which is how an unticked box says no.
    fields = {k: v for k, v in (await request.form()).multi_items() if isinstance(v, str)}
    fields.pop("csrf", None)
    return Sent(fields.pop("based_on", ""), fields.pop("more", ""), list(fields.items()))


@routes.get("/contracts/draft", Right.OPERATE)
def blank_or_prefilled(
    visit: Here,
    kind: FormKind = "contracts",
    based_on: Annotated[str, Query(alias="from")] = "",
    corrects: bool = False,
) -> Response:
    if not based_on:
        return _form_page(visit, kind, _FORMS[kind](), based_on)
    registry = Registry(visit.reader)
    _, version = registry.find(based_on, kind)
    form = _FORMS[kind].from_terms(registry.row(kind, version)["terms"], visit.language)
    if not holds_all_of(form, version.terms, visit.language):
        raise RefusedError(
            f"the form cannot hold every term of {based_on}: edit its file, and send that"
        )
    if isinstance(form, ContractForm):
        if version.status in ("approved", "corrected"):
            form.corrects, form.valid_from = corrects, form.valid_from if corrects else None
        if len(rates := {share.provision_rate for share in form.shares}) == 1:
            form.provision_rate = rates.pop()
            form.shares = [s.model_copy(update={"provision_rate": None}) for s in form.shares]
    return _form_page(visit, kind, form, based_on)


@routes.post("/contracts/draft", Right.OPERATE, other_fields=".+")
def draft(
    visit: Here, sent: Annotated[Sent, Depends(_sent)], kind: FormKind = "contracts"
) -> Response:
    form = _FORMS[kind].from_fields(sent.fields)
    if sent.more:
        return _form_page(visit, kind, form, sent.based_on, more=sent.more)
    registry, subject = Registry(visit.reader), (form.id or "").strip()
    own = registry.find(sent.based_on, kind)[1].terms.id if sent.based_on else None
    try:
        if subject != own and registry.has(kind, subject):
            raise FieldError("id", f"{subject} is registered already: open it to draft a version")
        imported = draft_form(visit.workspace, form, visit.actor, visit.language)
        if not (drafted := imported.partners + imported.contracts):
            raise FieldError("", "these terms are registered already, so nothing was drafted")
    except FieldError as error:
        return _form_page(visit, kind, form, sent.based_on, error=error)
    address = url("/contracts/version", id=drafted[0], kind=kind)
    return visit.redirect(address, _outcome(visit, imported))


@routes.get("/contracts/import", Right.OPERATE)
def ways_to_import(visit: Here) -> Response:
    return visit.page("contracts/import.html")


@routes.post("/contracts/import", Right.OPERATE, takes_files=True)
def upload(visit: Here, file: UploadFile) -> Response:
    try:
        imported = _import(visit, file)
    except InputError as error:
        values = {"file": error.file, "cause": sentence(visit.language.message(error.cause))}
        text = (
            visit.say("Nothing was drafted. {file}, line {n}: {cause}", n=error.line, **values)
            if error.line
            else visit.say("Nothing was drafted. {file}: {cause}", **values)
        )
        return visit.page("contracts/import.html", status=400, notice=Notice(text, is_error=True))
    return visit.redirect("/contracts", _outcome(visit, imported))


@routes.post("/contracts/propose", Right.OPERATE)
def propose(visit: Here) -> Response:
    return visit.redirect(f"/jobs/{api_draft_what_was_seen(visit).id}")


@routes.post("/api/contracts/draft", Right.OPERATE)
def api_draft_contract(visit: Here, contract: ContractForm) -> Imported:
    """Draft a version of a contract. Nothing is carried over from an earlier one."""
    return draft_form(visit.workspace, contract, visit.actor, None)


@routes.post("/api/contracts/draft-partner", Right.OPERATE)
def api_draft_partner(visit: Here, partner: PartnerForm) -> Imported:
    """Draft a version of a partner. Nothing is carried over from an earlier one."""
    return draft_form(visit.workspace, partner, visit.actor, None)


@routes.post("/api/contracts/import", Right.OPERATE, takes_files=True)
def api_import_contracts(visit: Here, file: UploadFile) -> Imported:
    """Draft what is new in a TOML, CSV or XLSX. All of it is taken, or none."""
    return _import(visit, file)


@routes.post("/api/contracts/propose", Right.OPERATE)
def api_draft_what_was_seen(visit: Here) -> Job:
    """Start a job that runs, then drafts the partners and contracts that events call for."""
    workspace, actor = visit.workspace, visit.actor

    def work(job: Job) -> Row:
        found = asdict(draft_contracts(workspace, on_progress=job.report, asked_by=actor))
        file = found.pop("file")
        return found | {"checks": checks_in(file.read_text("utf-8")) if file else []}

    return visit.site.jobs.start(visit.asker, "contracts_proposal", work)


def _import(visit: Visit, file: UploadFile) -> Imported:
    name, data = file.filename or "", file.file.read(SETUP_UPLOAD_BYTES.most + 1)
    SETUP_UPLOAD_BYTES.check(len(data), name)
    return import_upload(visit.workspace, name, data, visit.actor)


def _outcome(visit: Visit, imported: Imported) -> str:
    count = len(imported.partners + imported.contracts + imported.policies)
    texts = [
        visit.say("{count} draft(s) made, to be approved.", count=count)
        if count
        else visit.say("Nothing changed: all that the file holds is already registered.")
    ]
    texts += [sentence(visit.language.message(w)) for w in imported.warnings[:_MOST_WARNINGS]]
    if (more := len(imported.warnings) - _MOST_WARNINGS) > 0:
        texts.append(visit.say("And {count} more warning(s) about this file.", count=more))
    return " ".join(texts)


def _form_page(
    visit: Visit,
    kind: FormKind,
    form: Form,
    based_on: str,
    *,
    more: str = "",
    error: FieldError | None = None,
) -> Response:
    registry, values = Registry(visit.reader), form.model_dump()
    for table in ROWS.keys() & values.keys():
        count = max(len(values[table]) + (table == more), _FEWEST_ROWS.get(table, 1))
        values[table] += [ROWS[table]().model_dump()] * (count - len(values[table]))
    return visit.page(
        f"contracts/{kind}_form.html",
        status=400 if error else 200,
        form=values,
        kind=kind,
        base=registry.version(based_on, kind) if based_on else None,
        names=registry.names,
        error=error,
        in_use=[t for t in ROWS if t == more or any(map(is_filled, values.get(t, ())))],
        focus=f"{more}.{len(values[more]) - 1}" if more in ROWS and more in values else None,
    )
