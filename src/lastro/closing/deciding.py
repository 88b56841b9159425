"""What a person does with cases. None of it changes a figure, save the winner of a conflict."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Literal

from lastro.core.business_days import next_month
from lastro.core.errors import RefusedError
from lastro.evidence.case_file import find_cases, in_group_ruling, require_unchanged, seen_of
from lastro.evidence.cases import cases, record_cases_taken_up
from lastro.evidence.causes import QUARANTINED
from lastro.evidence.conflicts import rivals_of
from lastro.evidence.published import Published, open_published
from lastro.formats import limits
from lastro.formats.text import read_bytes
from lastro.lake.engine import Row
from lastro.pipeline.catalog import model
from lastro.pipeline.loads import record_label
from lastro.registry.audit import Actor
from lastro.review.decisions import Action, record_decisions
from lastro.review.history import facts_of, last_known, log_changes
from lastro.review.months import closing_log, standing
from lastro.store.files import safe_name
from lastro.store.workspace import Workspace

Ruling = Literal["accept", "dispute", "carry", "reopen"]


@contextmanager
def open_to_decide(workspace: Workspace) -> Iterator[Published]:
    """One person at a time, so that each decides knowing of the other's decision."""
    with workspace.database.lock("decision"), open_published(workspace) as published:
        yield published


def decide(
    workspace: Workspace,
    actor: Actor,
    ruling: Ruling,
    ids: list[str],
    reason: str,
    *,
    carry_to: date | None = None,
    seen: Mapping[str, str] | None = None,
) -> list[str]:
    """An id may be a group's. The ruling holds until new data changes the facts of a case.

    `seen` has each case's `seen_of`, as the actor saw it. If one differs now, none is decided.
    """
    with workspace.database.read() as connection:
        closes = standing(closing_log(connection))
    first_open = next_month(closes[-1].month) if closes else None

    def details(case: Row) -> Row:
        if ruling == "accept" and case["status"] == "unmatched":
            raise RefusedError(
                f"{case['case_id']} has no difference to accept while its credit is unknown: "
                "link that with `lastro match link`, or rule the others out with `lastro match "
                "unlink`"
            )
        if ruling != "carry":
            return {"facts": facts_of(case)}
        # A late case of a closed month is the first open one's.
        since = max(filter(None, [case["date"], first_open]), default=None)
        if carry_to and since and carry_to <= since:
            raise RefusedError(f"{case['case_id']} is of {since:%Y-%m}: carry it to a later month")
        due = max(filter(None, [case["month"], first_open]), default=None)
        month = carry_to or (next_month(due) if due else workspace.today())
        return {"facts": facts_of(case), "to": month.replace(day=1)}

    with open_to_decide(workspace) as published:
        chosen = _chosen(published, ids, ruling)
        for case in chosen:
            require_unchanged(case["case_id"], seen_of(case), (seen or {}).get(case["case_id"]))
        if ruling == "dispute":
            _require_disputable(published, chosen)
        return _record(published, actor, ruling, reason, chosen, details)


def _require_disputable(published: Published, chosen: list[Row]) -> None:
    """A difference is Lastro's own until someone rules that the records behind it stay out."""
    held = [case for case in chosen if case["cause"] == QUARANTINED]
    ruled = {case["case_id"] for case in chosen}
    for record in record_cases_taken_up(published) if held else ():
        ruled |= {record["case_id"]} if record["state"] in ("accepted", "disputed") else set()
    for case in held:
        if ruled.isdisjoint(case["explained_by"]):
            raise RefusedError(
                f"{case['case_id']} is not the provider's to answer yet: records in quarantine "
                "account for it. Correct them, or first accept or dispute their cases"
            )


def pick_winner(
    workspace: Workspace,
    actor: Actor,
    case_id: str,
    reason: str,
    *,
    seen: str | None = None,
    among: Collection[str] | None = None,
) -> list[str]:
    """This record counts from the next run, in the place of those that it conflicts with.

    `among` are the records that the actor compared. No other is overruled.
    """
    with open_to_decide(workspace) as published:
        [case] = find_cases(published, [case_id], may_be_closed=True)
        if case["kind"] != "conflict":
            raise RefusedError(f"{case['case_id']} is no conflict: its cause is {case['cause']}")
        require_unchanged(case["case_id"], seen_of(case), seen)
        rivals = rivals_of(published, case["record_id"])
        labels = [record_label(rival) for rival in rivals]
        if among is not None and not set(labels) <= set(among):
            raise RefusedError(
                f"{case['case_id']} has rivals that you did not compare: open its case again"
            )
        # So that each loser stays among the closed cases, and can be picked in its turn.
        _take_up(published, cases(published, labels))
        details = {"record_id": case["record_id"], "rivals": rivals}
        return _record(published, actor, "pick", reason, [case], lambda _: details)


def assign(workspace: Workspace, actor: Actor, ids: list[str], owner: str) -> list[str]:
    if not owner.strip() or not owner.isprintable():
        raise RefusedError("an owner is a name, such as finance")
    with open_published(workspace) as published:
        chosen, details = _chosen(published, ids, "assign"), {"owner": owner.strip()}
        return _record(published, actor, "assign", "assigned", chosen, lambda _: details)


def add_note(workspace: Workspace, actor: Actor, case_id: str, text: str) -> list[str]:
    with open_published(workspace) as published:
        chosen = find_cases(published, [case_id], may_be_closed=True)
        return _record(published, actor, "note", text, chosen, lambda _: {})


def attach(workspace: Workspace, actor: Actor, case_id: str, path: Path) -> list[str]:
    return attach_bytes(
        workspace, actor, case_id, path.name, read_bytes(path, limits.ATTACHMENT_BYTES)
    )


def attach_bytes(
    workspace: Workspace, actor: Actor, case_id: str, name: str, data: bytes
) -> list[str]:
    """The file is kept byte for byte, and `verify` checks it."""
    digest = hashlib.sha256(data).hexdigest()
    details = {"file": f"attachments/{digest[:12]}_{safe_name(name)}", "sha256": digest}
    with open_published(workspace) as published:
        chosen = find_cases(published, [case_id], may_be_closed=True)
        workspace.files.put(details["file"], data)
        return _record(published, actor, "attach", "attached", chosen, lambda _: details)


def _chosen(published: Published, ids: list[str], action: Action) -> list[Row]:
    groups = {name for name in ids if name[:1].islower() and ":" in name and not name[1].isdigit()}
    chosen = find_cases(published, [name for name in ids if name not in groups])
    every = cases(published) if groups else []
    for group in sorted(groups):
        members = in_group_ruling(action, (case for case in every if case["group"] == group))
        if not members:
            raise RefusedError(
                f"the group {group} has no case to decide: see `lastro cases groups`"
            )
        chosen += members
    return list({case["case_id"]: case for case in chosen}.values())


def _record(
    published: Published,
    actor: Actor,
    action: Action,
    reason: str,
    chosen: list[Row],
    details: Callable[[Row], Mapping[str, object]],
) -> list[str]:
    decisions = [(case["case_id"], details(case)) for case in chosen]
    _take_up(published, chosen)
    record_decisions(published.workspace, actor, action, reason, decisions)
    return [case["case_id"] for case in chosen]


def _take_up(published: Published, chosen: list[Row]) -> None:
    """From now on, runs log what becomes of these cases."""
    names = model("gold.findings").columns
    with published.workspace.database.write("publications") as connection:
        known = last_known(connection)
        new = (
            {name: case[name] for name in names} for case in chosen if case["case_id"] not in known
        )
        log_changes(connection, published.publication.id if published.publication else 0, {}, new)
