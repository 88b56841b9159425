"""Sending files, and running."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Annotated, Literal

from fastapi import Depends, File, Form, Response, UploadFile

from lastro.closing.dry_run import try_ingest
from lastro.core.bank_accounts import normalise_account
from lastro.core.errors import LastroError, RefusedError, StorageError
from lastro.core.money import parse_currency
from lastro.evidence.scoped.loads import loads, source_names
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.totals import own_summary
from lastro.evidence.scoped.uncounted import wanting_terms
from lastro.pipeline.arrivals import NamedFile
from lastro.pipeline.ingestion import check_source_name, ingest
from lastro.pipeline.loads import Load, LoadOptions
from lastro.registry.access import Right
from lastro.web.fields import Body, Flag
from lastro.web.filters import parse_days
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.running import run_with_progress
from lastro.web.uploads import start_on_uploads
from lastro.web.visit import Here, Visit

routes = Routes("operations")

_MARKS = {"comma": ",", "dot": "."}


@dataclass(frozen=True)
class Sending:
    files: list[UploadFile] | None
    source: str | None
    options: LoadOptions


class Run(Body):
    full: bool = False


async def _sending(
    *,
    files: Annotated[list[UploadFile] | None, File(description="Files or zips.")] = None,
    source: Annotated[str, Form(description="Default: by each file's name or kind.")] = "",
    account: Annotated[str, Form(description="Of a statement that names none.")] = "",
    covers_from: Annotated[str, Form(description="The first day that statements cover.")] = "",
    covers_to: Annotated[str, Form(description="The last, inclusive.")] = "",
    currency: Annotated[str, Form(description="Of a file that names none.")] = "",
    decimal: Annotated[Literal["", "comma", "dot"], Form()] = "",
    dates: Annotated[Literal["", "dmy", "mdy"], Form()] = "",
) -> Sending:
    source, account, currency = source.strip(), account.strip(), currency.strip()
    check_source_name(source or None)
    try:
        options = LoadOptions(
            covers=_period(*parse_days(covers_from, covers_to)),
            account=normalise_account(account) if account else None,
            currency=parse_currency(currency) if currency else None,
            decimal=_MARKS.get(decimal),
            date_order=dates or None,
        )
    except ValueError as error:
        raise RefusedError(str(error)) from None
    return Sending(files, source or None, options)


Sent = Annotated[Sending, Depends(_sending)]


@routes.get("/upload", Right.OPERATE)
def page(visit: Here) -> Response:
    received = loads(visit.reader)
    return visit.page(
        "upload.html",
        sources=source_names(visit.reader),
        latest=received[:5],
        awaiting_run=sum(load["accepted"] is None for load in received),
    )


@routes.post("/upload", Right.OPERATE, takes_files=True)
def upload(visit: Here, sent: Sent) -> Response:
    return visit.redirect(f"/jobs/{_start_upload(visit, sent).id}")


@routes.post("/api/upload", Right.OPERATE, takes_files=True)
def api_upload(visit: Here, sent: Sent) -> Job:
    """Land files and run, as a job. Its result has each file's fate, and `run` or `run_error`."""
    return _start_upload(visit, sent)


@routes.post("/upload/dry-run", Right.OPERATE, takes_files=True)
def try_upload(visit: Here, sent: Sent) -> Response:
    return visit.redirect(f"/jobs/{api_try_upload(visit, sent).id}")


@routes.post("/api/upload/dry-run", Right.OPERATE, takes_files=True)
def api_try_upload(visit: Here, sent: Sent) -> Job:
    """Start a job whose result has the `effects` of sending these files. Nothing is stored."""
    workspace = visit.workspace

    def work(job: Job, files: list[NamedFile]) -> Row:
        land = partial(ingest, paths=files, source=sent.source, options=sent.options)
        tried = try_ingest(workspace, land, job.report)
        return {"files": tried.outcome, "effects": tried.effects}

    return start_on_uploads(visit, "upload_dry_run", sent.files, work)


@routes.post("/run", Right.OPERATE)
def run_now(visit: Here, full: Flag = False) -> Response:
    return visit.redirect(f"/jobs/{_start_run(visit, full=full).id}")


@routes.post("/api/run", Right.OPERATE)
def api_run(visit: Here, body: Run | None = None) -> Job:
    """Process what is new and publish, as a job. `full` rebuilds all from the originals."""
    return _start_run(visit, full=bool(body and body.full))


def _period(first: date | None, last: date | None) -> tuple[date, date] | None:
    if not (first or last):
        return None
    if not (first and last):
        raise RefusedError("give both the first and the last day that the statements cover")
    return first, last


def _start_run(visit: Visit, *, full: bool) -> Job:
    shelf = visit.site.shelf
    return visit.site.jobs.start(
        visit.asker, "run", lambda job: run_with_progress(shelf.workspace, job, full=full)
    )


def _start_upload(visit: Visit, sent: Sending) -> Job:
    shelf, asker = visit.site.shelf, visit.asker

    def work(job: Job, files: list[NamedFile]) -> Row:
        workspace = shelf.workspace
        arrived: list[Load] = []
        try:
            arrived = ingest(
                workspace,
                files,
                source=sent.source,
                options=sent.options,
                sender=asker.actor,
                on_progress=job.report,
                on_stop=arrived.extend,
            )
        except (LastroError, OSError) as error:
            if not arrived:
                raise
            names = ", ".join(f"{load.received_as} ({load.batch_id})" for load in arrived)
            raise StorageError(f"{error}. These files had been received: {names}") from error
        run, run_error = None, None
        try:
            if any(load.status != "failed" for load in arrived):
                run = run_with_progress(workspace, job)
        except (LastroError, OSError) as error:  # The files have landed all the same.
            run_error = str(error)
        with shelf.reader(asker) as reader:
            by_id = {row["batch_id"]: row for row in loads(reader)}
            summary = own_summary(reader) if run else None
            wanting = sum(group["records"] for group in wanting_terms(reader)) if run else None
        rows = [by_id[load.batch_id] for load in arrived]
        return {
            "files": rows,
            "statuses": dict(Counter(row["status"] for row in rows)),
            "run": run,
            "run_error": run_error,
            "summary": summary,
            "missing_contracts": wanting,
        }

    return start_on_uploads(visit, "upload", sent.files, work)
