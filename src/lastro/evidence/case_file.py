"""One case in full: its facts, its notes and attachments, and its history."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path

from lastro.core.errors import RefusedError
from lastro.evidence.cases import case_changes, cases, closed_cases
from lastro.evidence.explanation import explain_row, find_row
from lastro.evidence.line_copies import decisions_by_case
from lastro.evidence.published import Published, open_published
from lastro.evidence.reversals import accepted_line, lines_to_undo
from lastro.formats.exports import plain_text
from lastro.lake.engine import Row
from lastro.pipeline.loads import load_and_number
from lastro.review.decisions import ROW_KEY, Action, Decision
from lastro.review.history import Change, facts_of
from lastro.store.workspace import Workspace

_SAYS = {
    "assign": "owner",
    "carry": "to",
    "attach": "file",
    "link": "line",
    "unlink": "line",
    "reverse": "undoes",
}
_PARTS = ("decision", "subject", "reason", "publication", "status", "amount")


def case_file(workspace: Workspace, case_id: str) -> Row:
    """An open difference also has its `explanation`, and a reversal the lines it `could_undo`."""
    with open_published(workspace) as published:
        [case] = find_cases(published, [case_id], may_be_closed=True)
        events = history_of(published, case, case_changes(published))
        explanation = could_undo = None
        if case["kind"] == "reversal" and (line := accepted_line(published, case["case_id"])):
            could_undo = None if case["state"] == "closed" else lines_to_undo(published, line)
        if case["kind"] == "difference" and case["state"] != "closed":
            provider, batch, partner, currency = (case[name] for name in ROW_KEY)
            row = find_row(published, batch, partner, provider, currency)
            explanation = explain_row(published, row)
        case |= {"line_date": line_date(published, case)}
    history = [{name: e[name] for name in e if name not in _PARTS} for e in events]
    return case | {"history": history, "explanation": explanation, "could_undo": could_undo}


def line_date(published: Published, case: Row) -> date | None:
    """A reversal's own day. Its case has that of the first payment that it may have undone."""
    line = accepted_line(published, case["case_id"]) if case["kind"] == "reversal" else None
    return line["date"] if line else None


def find_cases(published: Published, ids: list[str], *, may_be_closed: bool = False) -> list[Row]:
    """Each of the cases with these ids, in any letter case, or a refusal."""
    published.require_publication()
    wanted = dict.fromkeys(case_id.strip().upper() for case_id in ids)
    found = {case["case_id"]: case for case in cases(published, wanted)}
    if missing := [case_id for case_id in wanted if case_id not in found]:
        closed = {case["case_id"]: case for case in closed_cases(published)}
        for case_id in missing:
            if case_id not in closed:
                raise RefusedError(f"there is no case {case_id}: `lastro cases list` shows them")
            if not may_be_closed:
                raise RefusedError(f"{case_id} is closed: nothing is wrong with it any more")
            found[case_id] = closed[case_id]
    return [found[case_id] for case_id in wanted]


def in_group_ruling(action: Action, members: Iterable[Row]) -> list[Row]:
    """A ruling on a group leaves alone those of its cases that were decided one by one."""
    takes_all = action in ("assign", "reopen")
    return [case for case in members if takes_all or case["state"] in ("open", "carried")]


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, default=plain_text).encode()).hexdigest()[:16]


def seen_of(case: Row) -> str:
    """It changes with all that a person weighs, another person's ruling included."""
    return digest(facts_of(case), *(case[name] for name in ("cause", "state", "month", "reason")))


def require_unchanged(subject: str, now: str, seen: str | None) -> None:
    if seen is not None and seen != now:
        raise RefusedError(f"{subject} has changed since you saw it: look again, and then decide")


def history_of(published: Published, case: Row, changes: Iterable[Change]) -> list[Row]:
    """Oldest first. `text` words an event, and the fields after it are its parts."""
    case_id = case["case_id"]
    found = _changes(published, case, [change for change in changes if change.case_id == case_id])
    log = decisions_by_case(published)[case_id]
    return sorted([*found, *map(_decision, log)], key=lambda event: event["at"])


def _changes(published: Published, case: Row, changes: list[Change]) -> Iterator[Row]:
    if case["kind"] in ("conflict", "quarantine"):
        load = published.loads[load_and_number(case["record_id"])[0]]
        name = Path(load.received_as).name
        yield _event(load.ingested_at, "received", f"in {load.received_as}", subject=name)
        changes = changes[1:]  # The first only marks when a person took it up.
        before = "changed"
    else:
        before = "opened"
    for change in changes:
        number, finding = change.publication_id, change.finding
        if finding is None:
            yield _event(change.at, "closed", f"publication {number}", publication=number)
        else:
            status, amount = finding["status"], finding["amount"]
            text = f"publication {number}: {', '.join(filter(None, (status, amount)))}"
            parts = {"status": status, "amount": amount and Decimal(amount)}
            yield _event(change.at, before, text, publication=number, **parts)
        before = "changed" if finding else "reopened"


def _decision(decision: Decision) -> Row:
    what = decision.details.get(_SAYS.get(decision.action, ""))
    text = f"{what}: {decision.reason}" if what else decision.reason
    parts = {"by": decision.actor, "decision": decision.id, "subject": what}
    return _event(decision.at, decision.action, text, reason=decision.reason, **parts)


def _event(at: object, action: str, text: str, **parts: object) -> Row:
    return {"at": at, "action": action, "by": None, "text": text} | dict.fromkeys(_PARTS) | parts
