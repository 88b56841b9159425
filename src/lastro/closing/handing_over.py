"""When a statement is withdrawn, what people decided of its lines passes to their other copies."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from lastro.closing.deciding import open_to_decide
from lastro.core.errors import LastroError
from lastro.evidence.line_copies import copies_of_decided, line_of
from lastro.evidence.published import Published
from lastro.formats.records import STATEMENT
from lastro.pipeline import withdrawing
from lastro.pipeline.loads import Load, load_and_number, parse_batch_id, record_label, stored_loads
from lastro.pipeline.runner import run
from lastro.registry.audit import Actor
from lastro.review.decisions import ROW_KEY, Decision, record_decisions, stored_decisions
from lastro.review.rulings import STATES
from lastro.store.workspace import Workspace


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
        for decision, heir in _last_words(published, {load.id for load in loads}):
            case_id, details = record_label(heir), decision.details
            if decision.action in ("link", "unlink"):
                case_id, details = decision.case_id, details | {"record_id": heir, "line": case_id}
            why = f"{decision.reason} ({decision.actor}, {record_label(line_of(decision))})"
            record_decisions(workspace, actor, decision.action, why, [(case_id, details)])
    return loads


def _has_decided_lines(workspace: Workspace, load_ids: Collection[int | None]) -> bool:
    with workspace.database.read() as connection:
        loads, decisions = stored_loads(connection), stored_decisions(connection)
    statements = {load.id for load in loads if load.kind == STATEMENT and load.id in load_ids}
    return any(load_and_number(line_of(decision))[0] in statements for decision in decisions)


def _last_words(published: Published, leaving: set[int]) -> Iterator[tuple[Decision, int]]:
    """Those that stand on a line that leaves, oldest first, each with the first copy that stays."""
    copies, last = copies_of_decided(published), {}
    for decision in published.decisions:
        if (movement := copies.get(line_of(decision))) is None:
            continue
        if decision.action in ("link", "unlink"):
            last[movement, tuple(decision.details[name] for name in ROW_KEY)] = decision
        elif decision.action in (*STATES, "assign"):
            last[movement, (decision.action == "assign",)] = decision
    for (movement, _), decision in sorted(last.items(), key=lambda item: item[1].id):
        staying = [copy for copy in movement if load_and_number(copy)[0] not in leaving]
        if staying and line_of(decision) not in staying:
            yield decision, staying[0]
