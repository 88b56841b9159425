"""When a statement is withdrawn, what people decided of its lines passes to their other copies."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from lastro.closing.deciding import open_to_decide
from lastro.core.errors import LastroError
from lastro.evidence.line_copies import LINE_FIELDS, copies_of_decided, lines_of
from lastro.evidence.published import Published
from lastro.formats.records import STATEMENT
from lastro.lake.engine import Row
from lastro.pipeline import withdrawing
from lastro.pipeline.loads import Load, load_and_number, parse_batch_id, record_label, stored_loads
from lastro.pipeline.runner import run
from lastro.registry.audit import Actor
from lastro.review.decisions import ROW_KEY, Decision, record_decisions, stored_decisions
from lastro.review.rulings import STATES
from lastro.store.workspace import Workspace

_QUESTIONS = {
    **dict.fromkeys(("link", "unlink"), "pays"),
    **dict.fromkeys(("reverse", "unreverse"), "undoes"),
    **dict.fromkeys(STATES, "ruling"),
    "assign": "owner",
}


def withdraw_loads(
    workspace: Workspace, actor: Actor, ids: Collection[str], reason: str
) -> list[Load]:
    """All of them or none. From the next run, the figures are as if they had never come."""
    if not _has_decided_lines(workspace, {parse_batch_id(label) for label in ids}):
        return withdrawing.withdraw_loads(workspace, actor, ids, reason)
    # Only a run knows the copies. If it fails, the file to be withdrawn may be the cause.
    with suppress(LastroError):
        run(workspace)
    with open_to_decide(workspace) as published:
        loads = withdrawing.withdraw_loads(workspace, actor, ids, reason)
        for decision, case_id, details in _handed_over(published, {load.id for load in loads}):
            why = f"{decision.reason} ({decision.actor}, {record_label(lines_of(decision)[0])})"
            record_decisions(workspace, actor, decision.action, why, [(case_id, details)])
    return loads


def _has_decided_lines(workspace: Workspace, load_ids: Collection[int | None]) -> bool:
    with workspace.database.read() as connection:
        loads, decisions = stored_loads(connection), stored_decisions(connection)
    statements = {load.id for load in loads if load.kind == STATEMENT and load.id in load_ids}
    lines = (line for decision in decisions for line in lines_of(decision))
    return any(load_and_number(line)[0] in statements for line in lines)


def _handed_over(published: Published, leaving: set[int]) -> Iterator[tuple[Decision, str, Row]]:
    """Each last word on a line that leaves, with a case id and details for a copy that stays."""
    copies = copies_of_decided(published)
    for decision in _last_words(published.decisions, copies):
        lines, heirs = lines_of(decision), []
        for line in lines:
            heirs += [c for c in copies.get(line, [line]) if load_and_number(c)[0] not in leaving][
                :1
            ]
        if len(heirs) < len(lines) or not leaving & {load_and_number(n)[0] for n in lines}:
            continue
        details = dict(decision.details)
        for (name, label), heir in zip(LINE_FIELDS.items(), heirs, strict=False):
            details |= {name: heir, label: record_label(heir)} if name in details else {}
        is_of_row = decision.action in ("link", "unlink")
        yield decision, decision.case_id if is_of_row else record_label(heirs[0]), details


def _last_words(log: list[Decision], copies: dict[int, tuple[int, ...]]) -> list[Decision]:
    """On each question about a movement, oldest first."""
    last = {}
    for decision in log:
        if (question := _QUESTIONS.get(decision.action)) and (lines := lines_of(decision)):
            row = tuple(decision.details.get(name) for name in ROW_KEY)
            last[copies.get(lines[0], lines[:1])[0], question, row] = decision
    return sorted(last.values(), key=lambda decision: decision.id)
