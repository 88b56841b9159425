"""A person's word on which statement line another one undoes. It counts from the next run."""

from lastro.closing.deciding import open_to_decide
from lastro.closing.linking import find_line
from lastro.core.errors import RefusedError
from lastro.evidence.published import Published
from lastro.evidence.reversals import accepted_line
from lastro.lake.engine import Row
from lastro.registry.audit import Actor
from lastro.review.decisions import Action, record_decisions
from lastro.store.workspace import Workspace


def reverse(workspace: Workspace, actor: Actor, label: str, undoes: str | None, reason: str) -> str:
    """Say which line this one undoes or, with None, that it undoes none. Returns its case's id."""
    with open_to_decide(workspace) as published:
        line = find_line(published, label)
        undone = None if undoes is None else find_line(published, undoes)
        if undone:
            _require_opposite(line, undone)
            _require_room(published, line, undone)
        details = {
            "record_id": line["record_id"],
            "line": line["line"],
            "reversed_record_id": undone and undone["record_id"],
            "undoes": undone and undone["line"],
        }
        action: Action = "reverse" if undone else "unreverse"
        record_decisions(workspace, actor, action, reason, [(line["line"], details)])
    return str(line["line"])


def _require_opposite(line: Row, undone: Row) -> None:
    if any(line[name] != undone[name] for name in ("account", "currency")):
        raise RefusedError(f"{undone['line']} is in another account or currency")
    if line["amount"] * undone["amount"] >= 0:
        raise RefusedError("only a debit undoes a credit, and only a credit undoes a debit")
    if undone["date"] > line["date"]:
        raise RefusedError(f"{undone['line']} is later than the line that would undo it")


def _require_room(published: Published, line: Row, undone: Row) -> None:
    """Only people's words take room: a pair that Lastro found gives way to them."""
    left = abs(undone["amount"])
    for other, its_undone in _said(published):
        if other == undone or its_undone == line:
            raise RefusedError(
                f"{other['line']} was said to undo {its_undone['line']}: take that back first"
            )
        if its_undone == undone and other != line:
            left -= abs(other["amount"])
    if abs(line["amount"]) > left:
        raise RefusedError(f"{undone['line']} has only {left:,f} left to undo")


def _said(published: Published) -> list[tuple[Row, Row]]:
    """Return each line that a person said undoes another, with that one, even before a run."""
    last: dict[int, tuple[Row, Row | None]] = {}
    for decision in published.decisions:
        if decision.action in ("reverse", "unreverse"):
            line, undoes = (decision.details[name] for name in ("line", "undoes"))
            if found := accepted_line(published, line):
                last[found["record_id"]] = found, undoes and accepted_line(published, undoes)
    return [(line, undone) for line, undone in last.values() if undone]
