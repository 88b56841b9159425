"""Answering a request that failed, as a page or as JSON."""

import logging
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from lastro.core.errors import ForbiddenError, InputError, LastroError, NotFoundError, RefusedError
from lastro.registry.access import Right
from lastro.web.answers import as_json
from lastro.web.cells import sentence
from lastro.web.guard import identify
from lastro.web.jobs import UNEXPECTED
from lastro.web.site import Notice
from lastro.web.visit import NotSignedInError, Visit, url

FAILURES = (LastroError, OSError, HTTPException, RequestValidationError, NotSignedInError)


async def answer_failure(request: Request, error: Exception) -> Response:
    visit: Visit = getattr(request.state, "visit", None) or Visit(request)
    status, message = _describe(visit, error)
    if visit.is_api:
        response = as_json({"error": message}, status)
        response.headers.update({"WWW-Authenticate": "Bearer"} if status == 401 else {})
        return response
    back = _came_from(request)
    if status == 401:
        return visit.redirect(
            url("/sign-in", next=visit.here() if request.method == "GET" else back)
        )
    message = sentence(visit.language.message(message))
    is_refusal = isinstance(error, RefusedError | InputError | RequestValidationError)
    if request.method != "GET" and visit.signed_in and back and status == 400 and is_refusal:
        form = await visit.request.form()
        typed = {k: v for k, v in form.items() if isinstance(v, str) and "password" not in k}
        return visit.redirect(back, Notice(message, is_error=True, typed=typed))
    return await run_in_threadpool(_page, visit, status, message)


def _came_from(request: Request) -> str:
    try:
        return urlsplit(request.headers.get("referer", ""))._replace(scheme="", netloc="").geturl()
    except ValueError:
        return ""


def _describe(visit: Visit, error: Exception) -> tuple[int, str]:
    match error:
        case NotSignedInError():
            return 401, "send an API token, as `Authorization: Bearer TOKEN`"
        case HTTPException(status_code=404):
            return 404, "there is no such page"
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            faults = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
            return 400, f"a field is missing or wrong ({'; '.join(faults)})"
        case ForbiddenError():
            return 403, str(error)
        case NotFoundError():
            return 404, str(error)
        case RefusedError() | InputError():
            return 400, str(error)
    if not isinstance(error, LastroError | OSError):
        return 500, UNEXPECTED
    logging.getLogger("lastro").error("%s", error)
    # It may name any file of the workspace.
    is_told = visit.signed_in and visit.signed_in.may(Right.OVERSEE)
    return 503, str(error) if is_told else UNEXPECTED


def _page(visit: Visit, status: int, message: str) -> Response:
    with suppress(LastroError, OSError), visit.reading():
        visit.signed_in = visit.signed_in or identify(visit)
        if status < 500:
            return visit.page("failure.html", status=status, code=status, message=message)
    return visit.page("failure.html", status=status, code=status, message=message)
