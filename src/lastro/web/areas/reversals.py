"""Saying which statement line a reversal undoes."""

from fastapi import Response
from pydantic import Field

from lastro.closing import reversing
from lastro.evidence.scoped import reversals
from lastro.evidence.scoped.reader import Row
from lastro.registry.access import Right
from lastro.web.areas.jobs import api_job
from lastro.web.fields import Body, Text
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.running import start_run
from lastro.web.visit import Here, url

routes = Routes("matching")

_NO_LINE = "none"


class LineReversal(Body):
    line: str = Field(description="Such as L000004:7.")
    undoes: str | None = Field(description="The earlier line, or null if it undoes none.")
    reason: str
    seen: str | None = Field(default=None, description="The `seen` of `/api/matching/reversal`.")


@routes.get("/matching/reversal", Right.REVIEW)
def page(visit: Here, line: str) -> Response:
    return visit.page("matching/reversal.html", found=api_reversal(visit, line), no_line=_NO_LINE)


@routes.post("/matching/reverse", Right.DECIDE)
def reverse(visit: Here, line: Text, undoes: Text, reason: Text, seen: Text) -> Response:
    undone = None if undoes == _NO_LINE else undoes
    job = api_reverse_line(visit, LineReversal(line=line, undoes=undone, reason=reason, seen=seen))
    return visit.redirect(f"/jobs/{job.id}")


@routes.get("/api/matching/reversal", Right.REVIEW)
def api_reversal(visit: Here, line: str) -> Row:
    """A statement line, the one that it `undoes`, and up to 50 that it `could_undo`."""
    return reversals.reversal(visit.reader, line)


@routes.post("/api/matching/reverse", Right.DECIDE)
def api_reverse_line(visit: Here, body: LineReversal) -> Job:
    """Say which line this one undoes, or that it undoes none. It counts once the job is done."""
    reversals.require_to_decide(visit.reader, body.line, body.undoes, body.seen)
    line = reversing.reverse(visit.workspace, visit.actor, body.line, body.undoes, body.reason)
    return api_job(visit, start_run(visit, then=url("/matching/reversal", line=line)).id)
