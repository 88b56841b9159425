"""Classes suggested for unclear fees, and rulings on them."""

from typing import Annotated, Literal

from fastapi import Form, Response
from pydantic import Field

from lastro.assistant.fees.suggesting import Suggested, suggest_classes, unclear_wordings
from lastro.assistant.model import model_setup
from lastro.core.errors import NotFoundError
from lastro.core.fee_classes import classes_for
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.suggested import fee_events
from lastro.registry.access import Right
from lastro.review.suggested.fee_classes import record_rulings
from lastro.web.fields import Body, Text
from lastro.web.filters import Paged
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit

routes = Routes("suggestions")

_PAGE = "/suggestions/fees"
Decision = Literal["approve", "reject"]


class FeeRuling(Body):
    suggestion: int
    decision: Decision
    fee_class: str | None = Field(None, description="To correct the class that was suggested.")
    reason: str | None = Field(None, max_length=2000)


@routes.get(_PAGE, Right.OVERSEE)
def page(visit: Here, paging: Paged) -> Response:
    order = {"pending": 0, "not_suggested": 1}
    rows = sorted(unclear_wordings(visit.reader), key=lambda row: order.get(row["state"], 2))
    return visit.page(
        "suggestions/fees.html",
        found=paging.of(rows),
        model=model_setup(visit.workspace),
        classes_for=classes_for,
    )


@routes.get(f"{_PAGE}/events", Right.OVERSEE)
def events_page(visit: Here, wording: str, paging: Paged) -> Response:
    return visit.page(
        "suggestions/fee_events.html",
        wording=_wording(visit, "wording_id", wording),
        found=paging.of(fee_events(visit.reader, wording)),
    )


@routes.post(f"{_PAGE}/suggest", Right.OPERATE)
def suggest(visit: Here) -> Response:
    return visit.redirect(f"/jobs/{_start(visit).id}")


@routes.post(f"{_PAGE}/decide", Right.APPROVE)
def decide(
    visit: Here,
    suggestion: Annotated[int, Form()],
    decision: Annotated[Decision, Form()],
    fee_class: Text = "",
    reason: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    ruling = FeeRuling(suggestion=suggestion, decision=decision, fee_class=fee_class, reason=reason)
    api_decide_fee_class(visit, ruling)
    return visit.redirect(_PAGE, visit.say("Recorded. No expected credit changes."))


@routes.get(f"/api{_PAGE}", Right.OVERSEE)
def api_fee_wordings(visit: Here, paging: Paged) -> Row:
    """The wordings of unclear fees and adjustments, each with its suggestion and its class."""
    return paging.of(unclear_wordings(visit.reader))


@routes.get(f"/api{_PAGE}/events", Right.OVERSEE)
def api_fee_wording_events(visit: Here, wording: str, paging: Paged) -> Row:
    """The events of one `wording_id`. Amounts are positive when credited."""
    _wording(visit, "wording_id", wording)
    return paging.of(fee_events(visit.reader, wording))


@routes.post(f"/api{_PAGE}/suggest", Right.OPERATE)
def api_suggest_fee_classes(visit: Here) -> Job:
    """Starts a job that suggests a class for each wording that has none."""
    return _start(visit)


@routes.post(f"/api{_PAGE}/decide", Right.APPROVE)
def api_decide_fee_class(visit: Here, ruling: FeeRuling) -> Row:
    """Approves, corrects or rejects a suggestion. It counts at once."""
    _wording(visit, "suggestion", ruling.suggestion)
    record_rulings(
        visit.workspace,
        visit.actor,
        [ruling.suggestion],
        approves=ruling.decision == "approve",
        fee_class=ruling.fee_class,
        reason=ruling.reason,
    )
    return _wording(visit, "suggestion", ruling.suggestion)


def _wording(visit: Visit, column: str, value: object) -> Row:
    for row in unclear_wordings(visit.reader):
        if row[column] == value:
            return row
    raise NotFoundError(f"there is no suggestion {value}, or a newer one replaced it")


def _start(visit: Visit) -> Job:
    workspace, asker, wordings = visit.workspace, visit.asker, unclear_wordings(visit.reader)

    def work(job: Job) -> Suggested:
        made = suggest_classes(workspace, asker, wordings, job.report)
        if made.warnings or not made.suggestions:
            job.then = None  # The job's own page has something to say.
        return made

    return visit.site.jobs.start(asker, "fee_classes", work, _PAGE)
