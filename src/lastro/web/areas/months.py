"""Months: what keeps one open, closing and reopening it, its pack, and posting it."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import Form, Response
from pydantic import Field

from lastro.closing import months as closing
from lastro.closing import posting
from lastro.closing.blockers import blockers
from lastro.closing.booked import booked
from lastro.core.errors import RefusedError
from lastro.evidence.scoped import months
from lastro.evidence.scoped.reader import Row
from lastro.registry.access import Right
from lastro.web.answers import download
from lastro.web.fields import Body, Flag, Text
from lastro.web.filters import Paged
from lastro.web.jobs import Job
from lastro.web.routes import Routes
from lastro.web.typed_values import typed_month
from lastro.web.visit import Here, url

routes = Routes("months")

BlockerKind = Literal["", "not_ended", "earlier_month", "source", "case", "awaiting_statement"]


class MonthClose(Body):
    month: str = Field(description="Such as 2026-10.")
    vouch: list[str] = Field(default=[], description="Sources that have nothing more to send.")
    seen: str | None = Field(default=None, description="The `seen` of `/api/months/month`.")


class MonthReopening(Body):
    month: str
    reason: str


class MonthPosting(Body):
    month: str
    dry_run: bool = False


@routes.get("/months", Right.OVERSEE)
def listing(visit: Here) -> Response:
    return visit.page("months/index.html", months=api_months(visit))


@routes.get("/months/month", Right.OVERSEE)
def page(visit: Here, month: str, paging: Paged, kind: BlockerKind = "") -> Response:
    return visit.page("months/month.html", month=api_month(visit, month, paging, kind), kind=kind)


@routes.get("/months/adjustments", Right.OVERSEE)
def adjustments(visit: Here, month: str, paging: Paged) -> Response:
    found = months.one_month(visit.reader, typed_month(month))
    changes = api_month_adjustments(visit, month, paging)
    return visit.page("months/adjustments.html", month=found, found=changes)


@routes.get("/months/posted", Right.OVERSEE)
def posted(visit: Here, month: str, paging: Paged) -> Response:
    found, section = (
        months.one_month(visit.reader, typed_month(month)),
        visit.reader.settings.posting,
    )
    booked = api_month_posted(visit, month, paging)
    is_set_up = bool(section and section.values)
    return visit.page("months/posted.html", month=found, booked=booked, is_set_up=is_set_up)


@routes.post("/months/close", Right.OPERATE)
def close(
    visit: Here,
    month: Text,
    seen: Text,
    vouch: Annotated[list[str] | None, Form()] = None,
    is_confirmed: Flag = False,
) -> Response:
    if not is_confirmed:
        raise RefusedError("tick the box to confirm that the month is to be frozen")
    job = api_close_month(visit, MonthClose(month=month, vouch=vouch or [], seen=seen))
    return visit.redirect(f"/jobs/{job.id}")


@routes.post("/months/reopen", Right.OPERATE)
def reopen(visit: Here, month: Text, reason: Text) -> Response:
    api_reopen_month(visit, MonthReopening(month=month, reason=reason))
    return visit.redirect(url("/months/month", month=month), visit.say("The month is open again."))


@routes.post("/months/post", Right.OPERATE)
def post(visit: Here, month: Text, dry_run: Flag = False) -> Response:
    job = api_post_month(visit, MonthPosting(month=month, dry_run=dry_run))
    return visit.redirect(f"/jobs/{job.id}")


@routes.get("/api/months", Right.OVERSEE)
def api_months(visit: Here) -> list[Row]:
    """Each month with its state, and its totals and adjustments by currency."""
    found = months.every_month(visit.reader)
    behind = posting.months_with_a_change_unposted(visit.workspace)
    return [month | {"has_change_unposted": month["first_day"] in behind} for month in found]


@routes.get("/api/months/month", Right.OVERSEE)
def api_month(visit: Here, month: str, paging: Paged, kind: BlockerKind = "") -> Row:
    """A month with its closes, and a page of what blocks it in the latest publication."""
    reader, first_day = visit.reader, typed_month(month)
    found, in_the_way = months.one_month(reader, first_day), []
    if found["state"] == "open":
        past, cases = months.past(reader), months.standing_cases(reader)
        in_the_way = [vars(b) for b in blockers(reader.whole(), past, cases, first_day, ())]
        # Rows that await a statement come by the hundred, and would bury the cases.
        in_the_way.sort(key=lambda blocker: blocker["kind"] == "awaiting_statement")
    behind = posting.months_with_a_change_unposted(visit.workspace)
    return found | {
        "has_change_unposted": first_day in behind,
        "adjustments": len(found["adjustments"]),
        "blockers_by_kind": Counter(blocker["kind"] for blocker in in_the_way),
        "blockers": paging.of([b for b in in_the_way if kind in ("", b["kind"])]),
        "gaps": {b["source"]: b["detail"] for b in in_the_way if b["kind"] == "source"},
    }


@routes.get("/api/months/adjustments", Right.OVERSEE)
def api_month_adjustments(visit: Here, month: str, paging: Paged) -> Row:
    """A page of the changes to closed rows that this month took, or would take."""
    return paging.of(months.one_month(visit.reader, typed_month(month))["adjustments"])


@routes.get("/api/months/posted", Right.OVERSEE)
def api_month_posted(visit: Here, month: str, paging: Paged) -> Row:
    """What the books hold of a month: its files, each account's change, and a page of entries.

    It `is_posted` only if it is closed, and posting it would book nothing more.
    """
    published, first_day = visit.reader.whole(), typed_month(month)
    found, is_behind = booked(published, first_day), posting.is_behind(visit.workspace, first_day)
    return vars(found) | {"entries": paging.of(found.entries), "is_posted": not is_behind}


@routes.get("/months/pack", Right.OVERSEE)
@routes.get("/api/months/pack", Right.OVERSEE)
def api_closing_pack(visit: Here, id: int, part: months.PackPart = "workbook") -> Response:
    """A file of the close with this `id` in a month's `log`, checked against its hash."""
    found = months.pack_file(visit.reader, id, part)
    return download(found.path, found.name)


@routes.post("/api/months/close", Right.OPERATE)
def api_close_month(visit: Here, body: MonthClose) -> Job:
    """Run, and freeze the month. The job's result is `closed`, or `refused` with the blockers."""
    workspace, actor, month = visit.workspace, visit.actor, typed_month(body.month)

    def work(job: Job) -> closing.CloseResult:
        return closing.close(
            workspace, month, actor, vouched=body.vouch, seen=body.seen, on_progress=job.report
        )

    return visit.site.jobs.start(visit.asker, "close", work)


@routes.post("/api/months/reopen", Right.OPERATE)
def api_reopen_month(visit: Here, body: MonthReopening) -> Row:
    """Open the last closed month again. Its pack stays, and so do its entries."""
    undone = closing.reopen(visit.workspace, typed_month(body.month), visit.actor, body.reason)
    return {"month": f"{undone.month:%Y-%m}", "state": "open", "pack": undone.pack}


@routes.post("/api/months/post", Right.OPERATE)
def api_post_month(visit: Here, body: MonthPosting) -> Job:
    """Book what a closed month calls for, less what the books already hold of it."""
    workspace, actor, month = visit.workspace, visit.actor, typed_month(body.month)
    return visit.site.jobs.start(
        visit.asker, "post", lambda _: posting.post(workspace, month, actor, dry_run=body.dry_run)
    )
