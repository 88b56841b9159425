"""Sending IPL files to the ledger, and what became of each."""

import logging
from typing import Annotated, Literal

from fastapi import File, Form, Query, Response, UploadFile

from lastro import ledger
from lastro.core.errors import LastroError, NotFoundError, RefusedError
from lastro.evidence.scoped import ledger_imports as scoped
from lastro.evidence.scoped.ledger import about, own_companies
from lastro.evidence.scoped.ledger_imports import FileKind, FinalStatus
from lastro.evidence.scoped.reader import Row
from lastro.ledger import Upload
from lastro.ledger.outcomes import Effect, LineStatus
from lastro.registry.access import Right
from lastro.web.answers import TableFormat, download
from lastro.web.fields import Body, Flag, Text
from lastro.web.filters import Paged, Paging
from lastro.web.jobs import UNEXPECTED, Job
from lastro.web.ledger_pages import download_rows, ledger_page
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit, url

routes = Routes("ledger")

_IMPORTS = """timestamp:ledger_when file_name:ledger_file company:ledger_company
    final_status:ledger_outcome message:detail lines:ledger_lines inserted:ledger_count_inserted
    replaced:ledger_count_replaced skipped:ledger_count_skipped rejected:ledger_rejected
    undone:ledger_undone actor:ledger_actor import_id:ledger_import sha256"""

Files = Annotated[list[UploadFile], File(description="IPL files, and perhaps a CT32.LD.")]
Status = FinalStatus | Literal[""]


class Dismissal(Body):
    """With no `lines`, all that the import left out."""

    id: str
    reason: str
    lines: tuple[int, ...] = ()


@routes.get("/ledger/upload", Right.DECIDE)
def upload_page(visit: Here) -> Response:
    found = {
        "has_books": own_companies(visit.reader),
        "has_ct32": scoped.has_shared_ct32(visit.reader),
    }
    return ledger_page(visit, "upload", **found)


@routes.post("/ledger/upload", Right.DECIDE, takes_files=True)
def upload(visit: Here, files: Files, dry_run: Flag = False, complete: Flag = False) -> Response:
    try:
        job = _start(visit, files, dry_run=dry_run, complete=complete)
    except NotFoundError as error:
        raise RefusedError(str(error)) from None  # So that the person is back at the form.
    return visit.redirect(f"/jobs/{job.id}")


@routes.post("/api/ledger/imports", Right.DECIDE, takes_files=True)
def api_ledger_import_files(
    visit: Here, files: Files, dry_run: Flag = False, complete: Flag = False
) -> Job:
    """Starts a job that imports the files in the order of their names. A dry run writes nothing."""
    return _start(visit, files, dry_run=dry_run, complete=complete)


@routes.get("/ledger/imports", Right.REVIEW)
def imports_page(visit: Here, paging: Paged, fund: str = "", status: Status = "") -> Response:
    found = api_ledger_imports(visit, paging, fund, status)
    books = about(visit.reader, fund) if fund else None
    return ledger_page(visit, "imports", found=found, books=books, chosen=status)


@routes.get("/api/ledger/imports", Right.REVIEW)
def api_ledger_imports(visit: Here, paging: Paged, fund: str = "", status: Status = "") -> Row:
    """Every import, refused ones too, newest first."""
    found = scoped.imports(visit.reader, fund, status or None, paging.offset, paging.size)
    return paging.around(*found)


@routes.get("/ledger/imports/export", Right.REVIEW)
def imports_export(
    visit: Here, format: TableFormat, fund: str = "", status: Status = ""
) -> Response:
    rows, _ = scoped.imports(visit.reader, fund, status or None, 0, None)
    return download_rows(visit, visit.language.label("ledger_imports"), format, _IMPORTS, rows)


@routes.get("/api/ledger/import", Right.REVIEW)
def api_ledger_import(visit: Here, id: str) -> Row:
    """An import's outcome, its first 100 rejected lines, its warnings and its restated quotas."""
    return scoped.one_import(visit.reader, id)


@routes.get("/ledger/import", Right.REVIEW)
def lines_page(visit: Here, id: str, paging: Paged, status: LineStatus | None = None) -> Response:
    found = api_ledger_import_lines(visit, id, paging, status)
    return _import_page(visit, "lines", id, found=found, chosen=status)


@routes.get("/api/ledger/import/lines", Right.REVIEW)
def api_ledger_import_lines(
    visit: Here, id: str, paging: Paged, status: LineStatus | None = None
) -> Row:
    """What became of each line of the file, and how many lines have each status."""
    rows, counts = scoped.lines(visit.reader, id, status, paging.offset, paging.size)
    return _counted(paging, rows, counts, status)


@routes.get("/ledger/import/changes", Right.REVIEW)
def changes_page(visit: Here, id: str, paging: Paged, effect: Effect | None = None) -> Response:
    found = api_ledger_import_changes(visit, id, paging, effect)
    return _import_page(visit, "changes", id, found=found, chosen=effect)


@routes.get("/api/ledger/import/changes", Right.REVIEW)
def api_ledger_import_changes(
    visit: Here, id: str, paging: Paged, effect: Effect | None = None
) -> Row:
    """Each entry before and after the import, and after any undo or void of what it booked."""
    rows, counts = scoped.changes(visit.reader, id, effect, paging.offset, paging.size)
    return _counted(paging, rows, counts, effect)


@routes.get("/ledger/import/original", Right.REVIEW)
def original_page(
    visit: Here, id: str, paging: Paged, line: Annotated[int, Query(ge=1, le=10**9)] | None = None
) -> Response:
    if line and "page" not in visit.request.query_params:
        paging = Paging((line - 1) // paging.size + 1, paging.size)
    found = paging.around(*scoped.original_lines(visit.reader, id, paging.offset, paging.size))
    return _import_page(visit, "original", id, found=found, marked=line)


@routes.get("/ledger/import/file", Right.REVIEW)
@routes.get("/api/ledger/import/file", Right.REVIEW)
def api_ledger_import_file(visit: Here, id: str, kind: FileKind) -> Response:
    """One of the import's `files`: a report in its fixed format, or the original, byte for byte."""
    name, content = scoped.file_of(visit.reader, id, kind)
    return download(content, name)


@routes.get("/ledger/awaited", Right.REVIEW)
def awaited_page(visit: Here, fund: str, paging: Paged) -> Response:
    found = api_ledger_awaited(visit, fund, paging)
    return ledger_page(visit, "awaited", found=found, books=about(visit.reader, fund))


@routes.get("/api/ledger/awaited", Right.REVIEW)
def api_ledger_awaited(visit: Here, fund: str, paging: Paged) -> Row:
    """The rejected lines that make quotas provisional. A null `line` is a whole file."""
    return paging.around(*scoped.awaited(visit.reader, fund, paging.offset, paging.size))


@routes.post("/ledger/dismiss", Right.DECIDE)
def dismiss(
    visit: Here, id: Text, reason: Text, line: Annotated[int | None, Form()] = None
) -> Response:
    lines = () if line is None else (line,)
    company = api_ledger_dismiss(visit, Dismissal(id=id, reason=reason, lines=lines))["company"]
    then = url("/ledger/awaited", fund=company) if company else url("/ledger/import", id=id)
    return visit.redirect(then, visit.say("Dismissed. Nothing was booked or removed."))


@routes.post("/api/ledger/dismiss", Right.DECIDE)
def api_ledger_dismiss(visit: Here, body: Dismissal) -> Row:
    """Stop waiting for rejected lines, or for a refused file. Answers with the import."""
    return scoped.dismiss(visit.reader, body.id, body.lines, body.reason)


def _import_page(visit: Visit, name: str, import_id: str, **context: object) -> Response:
    return ledger_page(visit, name, run=scoped.one_import(visit.reader, import_id), **context)


def _counted(paging: Paging, rows: list[Row], counts: dict[str, int], chosen: str | None) -> Row:
    count = counts[chosen] if chosen else sum(counts.values())
    return {"counts": counts} | paging.around(rows, count)


def _start(visit: Visit, files: list[UploadFile], *, dry_run: bool, complete: bool) -> Job:
    sent = [Upload(each.filename, each.file.read()) for each in files if each.filename]
    uploads = scoped.own_uploads(visit.reader, sent)
    asker, books = visit.asker, ledger.Ledger.of(visit.workspace)

    def check(job: Job) -> list[ledger.ImportResult]:
        job.report("Checking the files")
        return ledger.dry_run(books, uploads, asker.actor, complete=complete)

    def book(job: Job) -> list[ledger.ImportResult]:
        results = []
        for done, each in enumerate(uploads):
            job.report(f"Booking the lines of {each.name}", 100 * done // len(uploads) or None)
            results.append(ledger.import_file(books, each, asker.actor, complete=complete))
        if len(results) == 1:
            job.then = url("/ledger/import", id=results[0].import_id)
        return results

    def work(job: Job) -> list[Row]:
        try:
            return [scoped.own_result(asker, each) for each in (check if dry_run else book)(job)]
        except (LastroError, OSError) as error:
            if asker.may(Right.OVERSEE):
                raise
            # It may name any file of the workspace.
            logging.getLogger("lastro").error("%s", error)
            raise LastroError(UNEXPECTED) from error

    return visit.site.jobs.start(asker, "ledger_check" if dry_run else "ledger_import", work)
