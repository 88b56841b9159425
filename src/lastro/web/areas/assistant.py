"""Asking the assistant, its log, and people's word on its answers."""

import re
from functools import partial
from typing import Annotated, Literal

from fastapi import Depends, Form, Response

from lastro.assistant.answer import Answer
from lastro.assistant.asking import ask
from lastro.assistant.judging import judge, require_writing, routes_of
from lastro.assistant.model import model_setup
from lastro.assistant.wording import route_name
from lastro.core.errors import InputError, RefusedError, StorageError
from lastro.evidence.scoped import questions
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.rows import RowKey
from lastro.pipeline.loads import parse_record_label
from lastro.registry.access import Right
from lastro.web.fields import Body, Text
from lastro.web.filters import Paged
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit, url

_BANK_LINES = ("statement_line", "reversed_line", "reversal", "unmatched_credit")

routes = Routes("assistant")


_AMOUNT_OR_ID = re.compile(
    r"(-?(?:[A-Z]{1,2}\$|[€£]|[A-Z]{3}) [\d.,]*\d|\bL\d{6,}:\d+(?:\.\d+)?|\bD[0-9A-F]{11}\b)"
)


class Question(Body):
    """`batch` and `partner` name a row to ask about."""

    question: str
    language: Literal["en", "pt"] | None = None
    batch: str = ""
    partner: str = ""
    provider: str = ""
    currency: str = ""


class Judgement(Body):
    id: int
    is_right: bool
    routed_to: str | None = None
    note: str | None = None


async def _writing(visit: Here) -> None:
    require_writing(visit.asker)


@routes.get("/assistant", Right.READ)
def page(visit: Here, paging: Paged, question: str = "") -> Response:
    try:
        setup = model_setup(visit.workspace)
    except InputError as error:
        raise StorageError(str(error)) from error
    return _page(
        visit,
        "assistant/index.html",
        found=api_questions(visit, paging),
        setup=setup,
        question=question,
    )


@routes.post("/assistant", Right.READ)
def submit(
    visit: Here,
    question: Text = "",
    batch: Text = "",
    partner: Text = "",
    provider: Text = "",
    currency: Text = "",
) -> Response:
    row = {"batch": batch, "partner": partner, "provider": provider, "currency": currency}
    answer = _ask(visit, Question(question=question, language=None, **row))
    return visit.redirect(url("/assistant/answer", id=answer.id))


@routes.get("/assistant/answer", Right.READ)
def answer_page(visit: Here, id: int) -> Response:
    entry = api_question(visit, id)
    choices = dict.fromkeys(filter(None, (*routes_of(visit.reader.settings), entry["route"])))
    links = {each["id"]: _address(visit, each) for each in entry["answer"]["cited"]}
    context = {"entry": entry, "routes": choices, "links": links, "pieces": _pieces}
    return _page(visit, "assistant/answer.html", **context)


@routes.post("/assistant/judge", Right.READ)
def submit_judgement(
    visit: Here,
    id: Annotated[int, Form()],
    verdict: Annotated[Literal["right", "wrong"], Form()],
    routed_to: Text = "",
    note: Text = "",
) -> Response:
    api_judge(visit, Judgement(id=id, is_right=verdict == "right", routed_to=routed_to, note=note))
    return visit.redirect(url("/assistant/answer", id=id), visit.say("Your judgement is logged."))


@routes.get("/assistant/report", Right.OVERSEE)
def report_page(visit: Here) -> Response:
    return _page(visit, "assistant/report.html", found=api_triage_report(visit))


@routes.post("/api/assistant/ask", Right.READ)
def api_ask(visit: Here, body: Question) -> Row:
    """An answer with its figures and citations. A token that only reads may ask."""
    return _ask(visit, body).shown()


@routes.get("/api/assistant/questions", Right.READ)
def api_questions(visit: Here, paging: Paged) -> Row:
    """A page of your own questions, the latest first, or of everyone's if you oversee."""
    found = questions.question_log(visit.reader, paging.offset, paging.size)
    return paging.around(found["rows"], found["count"])


@routes.get("/api/assistant/question", Right.READ)
def api_question(visit: Here, id: int) -> Row:
    """A question with its answer, a person's judgement, and the next decision on its case."""
    return questions.logged_question(visit.reader, id)


@routes.post("/api/assistant/judge", Right.READ)
def api_judge(visit: Here, body: Judgement, _: Annotated[None, Depends(_writing)] = None) -> Row:
    """Say whether an answer was right, and where the matter went. It takes a token that writes."""
    terms = body.model_dump(exclude={"id"})
    return judge(visit.workspace, visit.reader, body.id, **terms)


@routes.get("/api/assistant/report", Right.OVERSEE)
def api_triage_report(visit: Here) -> Row:
    """Triage time and the rate of correct routing. What has no data is null."""
    return questions.triage_report(visit.reader)


def _ask(visit: Visit, body: Question) -> Answer:
    """It leaves `visit.reader` alone, which would be held for as long as a model takes."""
    if bool(body.batch) != bool(body.partner):
        raise RefusedError("a row is named by its batch and its partner together")
    key = RowKey(body.batch, body.partner, body.provider or None, body.currency or None)
    try:
        return ask(
            visit.site.shelf,
            visit.asker,
            body.question,
            language=body.language,
            usual_language=visit.language.code,
            row=key if body.batch else None,
        )
    except InputError as error:  # The settings are at fault, and not whoever asks.
        raise StorageError(str(error)) from error


def _address(visit: Visit, cited: Row) -> str | None:
    """Where the asker may open a cited record, if anywhere."""
    if row := cited["row"]:
        return url("/reconciliation/row", {name: row[name] for name in RowKey._fields})
    is_record = cited["source_file"] and parse_record_label(cited["id"]) is not None
    is_own = cited["kind"] in _BANK_LINES and not cited["is_withheld"]
    may_open = is_record and (is_own or visit.asker.may(Right.OVERSEE))
    return url("/original", id=cited["id"]) + "#marked" if may_open else None


def _pieces(line: str) -> list[str]:
    """Every second one is an amount or an id. No line may break between a sign and its amount."""
    return _AMOUNT_OR_ID.split(line)


def _page(visit: Visit, template: str, **context: object) -> Response:
    return visit.page(template, status=200, route=partial(route_name, visit.language), **context)
