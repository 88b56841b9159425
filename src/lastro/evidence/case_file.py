"""One case in full: its facts, its notes and attachments, and its history."""

from collections.abc import Iterator

from lastro.core.errors import RefusedError
from lastro.evidence.cases import case_changes, cases, closed_cases
from lastro.evidence.explanation import explain_row, find_row
from lastro.evidence.published import Published, open_published
from lastro.lake.engine import Row
from lastro.pipeline.loads import load_and_number
from lastro.review.decisions import ROW_KEY, Decision
from lastro.store.workspace import Workspace

_SAYS = {"assign": "owner", "carry": "to", "attach": "file", "link": "line", "unlink": "line"}


def case_file(workspace: Workspace, case_id: str) -> Row:
    """A difference that still stands also has its `explanation`."""
    with open_published(workspace) as published:
        [case] = find_cases(published, [case_id], may_be_closed=True)
        log = [decision for decision in published.decisions if decision.case_id == case["case_id"]]
        history = [*_changes(published, case), *map(_decision, log)]
        explanation = None
        if case["kind"] == "difference" and case["state"] != "closed":
            provider, batch, partner, currency = (case[name] for name in ROW_KEY)
            row = find_row(published, batch, partner, provider, currency)
            explanation = explain_row(published, row)
    history.sort(key=lambda event: event["at"])
    return case | {"history": history, "explanation": explanation}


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


def _changes(published: Published, case: Row) -> Iterator[Row]:
    changes = [change for change in case_changes(published) if change.case_id == case["case_id"]]
    if case["kind"] in ("conflict", "quarantine"):
        load = published.loads[load_and_number(case["record_id"])[0]]
        yield _event(load.ingested_at, "received", f"in {load.received_as}")
        changes = changes[1:]  # The first only marks when a person took it up.
        before = "changed"
    else:
        before = "opened"
    for change in changes:
        source, finding = f"publication {change.publication_id}", change.finding
        if finding is None:
            yield _event(change.at, "closed", source)
        else:
            facts = ", ".join(filter(None, (finding["status"], finding["amount"])))
            yield _event(change.at, before, f"{source}: {facts}")
        before = "changed" if finding else "reopened"


def _decision(decision: Decision) -> Row:
    what = decision.details.get(_SAYS.get(decision.action, ""))
    text = f"{what}: {decision.reason}" if what else decision.reason
    return _event(decision.at, decision.action, text) | {"by": decision.actor}


def _event(at: object, action: str, text: str) -> Row:
    return {"at": at, "action": action, "by": None, "text": text}
