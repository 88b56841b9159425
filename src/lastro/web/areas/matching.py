"""Matching by hand: suggestions, the credits that match nothing, and the lines of one row."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated

from fastapi import Depends, Response
from pydantic import Field

from lastro.closing import linking
from lastro.core.errors import RefusedError
from lastro.evidence.scoped import matching, reports, rows
from lastro.evidence.scoped.known import require_known
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.rows import RowKey
from lastro.registry.access import Right
from lastro.web.areas.jobs import api_job
from lastro.web.areas.reconciliation import Keyed
from lastro.web.fields import Body, Flag, Text
from lastro.web.filters import Filtered, Filters, Paged, searched
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.running import start_run
from lastro.web.typed_values import typed_amount
from lastro.web.visit import Here, Visit, local, url

routes = Routes("matching")


class LineAndRow(Body):
    line: str = Field(description="Such as L000003:12.")
    batch: str
    partner: str
    provider: str | None = None
    currency: str | None = None
    reason: str
    seen: str | None = Field(default=None, description="The `seen` of `/api/matching/row`.")


class LineLink(LineAndRow):
    amount: str | None = Field(
        default=None,
        description="All that the row takes of the line. By default, what other links leave.",
    )


class SuggestionConfirmation(Body):
    suggestion: str
    reason: str
    draft_rule: bool = Field(default=False, description="It takes the right `operate`.")
    wording: str = Field(default="", description="The rule's. By default, the credit's text.")


async def _paired(
    line: Text, batch: Text, partner: Text, provider: Text, currency: Text, reason: Text, seen: Text
) -> LineAndRow:
    key = {"batch": batch, "partner": partner, "provider": provider, "currency": currency}
    return LineAndRow(line=line, reason=reason, seen=seen, **key)


Paired = Annotated[LineAndRow, Depends(_paired)]


@routes.get("/matching", Right.REVIEW)
def suggestions(
    visit: Here, filters: Filtered, paging: Paged, partner: str = "", drafted: bool = False
) -> Response:
    found = api_suggestions(visit, filters, paging, partner)
    return _list_page(
        visit, "matching/suggestions.html", filters, partner, found=found, drafted=drafted
    )


@routes.get("/matching/credits", Right.REVIEW)
def credits(visit: Here, filters: Filtered, paging: Paged, partner: str = "") -> Response:
    found = api_open_credits(visit, filters, paging, partner)
    found["rows"] = [each | {"nearby": _due_near(each["date"])} for each in found["rows"]]
    return _list_page(visit, "matching/credits.html", filters, partner, found=found)


@routes.get("/matching/row", Right.REVIEW)
def row(visit: Here, key: Keyed, paging: Paged) -> Response:
    return visit.page("matching/row.html", row=api_row_to_match(visit, key, paging))


@routes.post("/matching/confirm", Right.DECIDE)
def confirm(
    visit: Here,
    suggestion: Text,
    reason: Text,
    draft_rule: Flag = False,
    wording: Text = "",
    next: Text = "/matching",
) -> Response:
    body = SuggestionConfirmation(
        suggestion=suggestion,
        reason=reason,
        draft_rule=draft_rule,
        wording=wording if draft_rule else "",
    )
    then = url("/matching", drafted="true") if _confirm(visit, body) else next
    return visit.redirect(f"/jobs/{start_run(visit, local(then)).id}")


@routes.post("/matching/link", Right.DECIDE)
def link(visit: Here, paired: Paired, amount: Text = "") -> Response:
    """The form's amount is out of what is open, on top of what the row has of the line."""
    found = _row_of(visit, paired)
    offered = (abs(each["amount"]) for each in found["credits"] if each["line"] == paired.line)
    left = sum(offered, Decimal("0.00"))
    held = sum(each["amount"] for each in found["lines"] if each["line"] == paired.line)
    part = typed_amount(amount) if amount.strip() else left
    if not 0 < part <= left:
        raise RefusedError(f"a link takes more than 0.00, and {paired.line} has {left:,f} left")
    return visit.redirect(f"/jobs/{_link(visit, paired, found, held + part).id}")


@routes.post("/matching/unlink", Right.DECIDE)
def unlink(visit: Here, paired: Paired, amount: Text = "") -> Response:
    """One of its buttons is in the form that links, so that form's `amount` comes along."""
    return visit.redirect(f"/jobs/{api_unlink_line(visit, paired).id}")


@routes.get("/api/matching/suggestions", Right.REVIEW)
def api_suggestions(visit: Here, filters: Filtered, paging: Paged, partner: str = "") -> Row:
    """A page of guesses at what the unmatched credits pay, each ranked and with its reasons."""
    columns = "lines account description amount provider batches partner owed"
    found = reports.report(visit.reader, "suggestions").rows
    return paging.of(_filtered(visit, found, filters, partner, columns))


@routes.get("/api/matching/credits", Right.REVIEW)
def api_open_credits(visit: Here, filters: Filtered, paging: Paged, partner: str = "") -> Row:
    """A page of the credits that match no row, each with the amount that is left of it."""
    columns = "line account description reference amount partner reason"
    found = matching.open_credits(visit.reader)
    return paging.of(_filtered(visit, found, filters, partner, columns))


@routes.get("/api/matching/row", Right.REVIEW)
def api_row_to_match(visit: Here, key: Keyed, paging: Paged) -> Row:
    """A row, the lines matched to it, and a page of its partner's open credits near its date."""
    found = matching.row_to_match(visit.reader, key)
    return found | {"credits": paging.of(found["credits"])}


@routes.post("/api/matching/confirm", Right.DECIDE)
def api_confirm_suggestion(visit: Here, body: SuggestionConfirmation) -> Row:
    """Link what a suggestion proposes. Gives the rules that it `drafted`, and the run's `job`."""
    drafted = _confirm(visit, body)
    return {"drafted": drafted, "job": api_job(visit, start_run(visit).id)}


@routes.post("/api/matching/link", Right.DECIDE)
def api_link_line(visit: Here, body: LineLink) -> Job:
    """Say that a line, or a part of it, pays a row. It counts once the job is done."""
    found = _row_of(visit, body)
    amount = None if body.amount is None else typed_amount(body.amount)
    return api_job(visit, _link(visit, body, found, amount).id)


@routes.post("/api/matching/unlink", Right.DECIDE)
def api_unlink_line(visit: Here, body: LineAndRow) -> Job:
    """Say that a line does not pay a row. It counts once the job is done."""
    key = _key_of(_row_of(visit, body))
    linking.unlink(visit.workspace, visit.actor, linking.Pair(body.line, *key), body.reason)
    return api_job(visit, _run_and_return(visit, key).id)


def _list_page(
    visit: Visit, template: str, filters: Filters, partner: str, **more: object
) -> Response:
    partners = rows.choices(visit.reader)["partners"]
    context = {"filters": filters, "partner": partner, "partners": partners, **more}
    return visit.page(template, status=200, **context)


def _due_near(day: date) -> dict[str, object]:
    """The filter for the rows that a credit of this day may pay."""
    return {"by": "due", "from": day - timedelta(days=30), "to": day + timedelta(days=5)}


def _filtered(
    visit: Visit, found: list[Row], filters: Filters, partner: str, columns: str
) -> list[Row]:
    if filters.by not in (None, "settlement"):
        raise RefusedError("credits go by settlement date alone")
    require_known(visit.reader, partner=partner, currency=filters.currency)
    days = filters.days("settlement")
    fitting = (
        each
        for each in found
        if partner in ("", each["partner"])
        and filters.currency in (None, each["currency"])
        and (days is None or days.holds(each["date"]))
    )
    return searched(fitting, filters.search, columns.split(), visit.language)


def _confirm(visit: Visit, body: SuggestionConfirmation) -> list[str]:
    matching.require_suggestion(visit.reader, body.suggestion)
    if body.draft_rule or body.wording:
        visit.asker.require(Right.OPERATE)
    return linking.confirm(
        visit.workspace,
        visit.actor,
        body.suggestion,
        body.reason,
        draft_rule=body.draft_rule,
        wording=body.wording or None,
    )


def _row_of(visit: Visit, body: LineAndRow) -> Row:
    key = RowKey(body.batch, body.partner, body.provider, body.currency)
    return matching.row_to_pair(visit.reader, key, body.line, body.seen)


def _key_of(found: Row) -> RowKey:
    """Spelt as the row has it, since a looser spelling may fit another company's row too."""
    return RowKey(*(found[n] for n in ("settlement_batch", "partner", "provider", "currency")))


def _link(visit: Visit, body: LineAndRow, found: Row, amount: Decimal | None) -> Job:
    key = _key_of(found)
    linking.link(visit.workspace, visit.actor, linking.Pair(body.line, *key), body.reason, amount)
    return _run_and_return(visit, key)


def _run_and_return(visit: Visit, key: RowKey) -> Job:
    return start_run(visit, then=url("/matching/row", key._asdict()))
