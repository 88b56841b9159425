"""The cases of an asker's partners. For a limited asker, a group is only their own part of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from lastro.core.errors import NotFoundError, RefusedError
from lastro.evidence.case_file import (
    digest,
    history_of,
    in_group_ruling,
    line_date,
    require_unchanged,
    seen_of,
)
from lastro.evidence.cases import case_changes, cases, closed_cases
from lastro.evidence.listing import Days
from lastro.evidence.scoped.known import require_cause, require_known
from lastro.evidence.scoped.names import file_name, without_shared_names
from lastro.evidence.scoped.originals import OriginalFile
from lastro.evidence.scoped.ownership import own_accounts
from lastro.evidence.scoped.pointers import credits_named, own_pointers
from lastro.evidence.scoped.reader import Memo, Reader, Row
from lastro.evidence.scoped.rows import RowKey, explanation
from lastro.pipeline.loads import load_and_number
from lastro.pipeline.originals import intact_path
from lastro.registry.access import Right
from lastro.review.decisions import Action

STATES = ("open", "carried", "disputed", "accepted", "closed")

_MOST_RELATED = 50
_INNER = ("record_id", "related_record_id")
_ACCOUNT = "select account from silver.statement_lines where record_id = $record_id"


@dataclass(frozen=True)
class CaseFilter:
    """With no `state`, all but the closed ones."""

    state: str = ""
    cause: str = ""
    owner: str = ""
    partner: str = ""
    currency: str | None = None
    days: Days | None = None


def every_case(reader: Reader) -> dict[str, Row]:
    """By id, those that need a person first. They are whole, so for this package alone."""

    def work() -> dict[str, Row]:
        found = {c["case_id"]: c for c in closed_cases(reader.published) + cases(reader.published)}
        ordered = sorted(found.values(), key=lambda case: STATES.index(case["state"]))
        return {case["case_id"]: case | {"seen": seen_of(case)} for case in ordered}

    reader.asker.require(Right.REVIEW)
    return reader.of_logs.get("every case", work)


def queue(reader: Reader, wanted: CaseFilter) -> Row:
    """The `rows` that fit. The counts by state, and by cause, heed all filters but their own."""
    if wanted.state not in ("", *STATES):
        raise RefusedError(f"the state is one of {', '.join(STATES)}")
    own = found = _own_cases(reader)
    require_known(reader, partner=wanted.partner, currency=wanted.currency)
    require_cause(wanted.cause, {case["cause"] for case in own})
    for name in ("owner", "partner", "currency"):
        if value := getattr(wanted, name):
            found = [case for case in found if case[name] == value]
    states = (wanted.state,) if wanted.state else STATES[:-1]

    def fits(case: Row) -> bool:
        return case["state"] in states and wanted.cause in ("", case["cause"])

    undated = 0
    if days := wanted.days:
        undated = sum(case["date"] is None and fits(case) for case in found)
        found = [case for case in found if days.holds(case["date"])]
    by_state = Counter(case["state"] for case in found if wanted.cause in ("", case["cause"]))
    by_cause = Counter(case["cause"] for case in found if case["state"] in states)
    return {
        "rows": [_shown(reader, case) for case in found if fits(case)],
        "by_state": {state: by_state[state] for state in STATES},
        "by_cause": dict(by_cause.most_common()),
        "undated": undated,
        "owners": sorted({case["owner"] for case in own}),
    }


def groups(reader: Reader, cause: str = "") -> list[Row]:
    """`amounts` are those of the `undecided` cases, by currency, and unknown if any one is."""
    found = []
    for group, members in _by_group(reader).items():
        if cause not in ("", members[0]["cause"]):
            continue
        undecided, amounts = in_group_ruling("accept", members), defaultdict(list)
        for case in undecided:
            amounts[case["currency"]].append(case["amount"])
        found.append(
            {
                "group": group,
                "cause": members[0]["cause"],
                "source": group.partition(":")[2],
                "cases": len(members),
                "undecided": len(undecided),
                "amounts": [
                    {"currency": currency, "amount": None if None in each else sum(each)}
                    for currency, each in amounts.items()
                ],
                "seen": _seen_of_group(members),
            }
        )
    require_cause(cause, [each["cause"] for each in found])
    return found


def own_case(reader: Reader, case_id: str) -> Row:
    return _shown(reader, _whole_case(reader, case_id))


def to_decide(
    reader: Reader,
    action: Action,
    ids: Iterable[str],
    group_ids: Iterable[str],
    seen: Mapping[str, str],
) -> dict[str, str]:
    """The `seen` of each case that is named, or that the action takes from a named group.

    It is refused if the caller's `seen` of a case or of a group is not the present one.
    """
    reader.asker.require(Right.DECIDE)
    ids, group_ids, chosen = list(ids), list(group_ids), []
    if strays := seen.keys() - {*ids, *group_ids}:
        raise RefusedError(f"`seen` has {min(strays)}, which is not among those to decide")
    for case_id in ids:
        chosen.append(case := _whole_case(reader, case_id))
        require_unchanged(case["case_id"], case["seen"], seen.get(case_id))
    by_group = _by_group(reader) if group_ids else {}
    for group in group_ids:
        if group not in by_group:
            raise NotFoundError(f"there is no group {group}")
        require_unchanged(group, _seen_of_group(by_group[group]), seen.get(group))
        chosen += in_group_ruling(action, by_group[group])
    if not chosen:
        raise RefusedError("choose at least one case that is still to decide")
    return {case["case_id"]: case["seen"] for case in chosen}


def case_in_full(reader: Reader, case_id: str) -> Row:
    """With its `history` and, if it is a difference that still stands, its `row`."""
    published, case = reader.published, _whole_case(reader, case_id)
    changes = reader.of_logs.get("case changes", lambda: case_changes(published))
    history = history_of(published, case, changes)
    for event in history:
        del event["text"]  # It has the path that a file came from.
        event["at"] = event["at"].astimezone(reader.settings.timezone)
        if event["action"] == "attach":
            event["subject"] = _attached_name(event["subject"])
        elif event["action"] == "received":
            load = published.loads[load_and_number(case["record_id"])[0]]
            event["subject"] = file_name(reader, load)
    row = None
    if case["kind"] == "difference" and case["state"] != "closed":
        row = reader.of_logs.get("case rows", Memo).get(case["case_id"], lambda: _row(reader, case))
    more: Row = {"history": history, "row": row, "has_original": _has_original(reader, case)}
    more["line_date"] = line_date(published, case)
    shown = _shown(reader, case)
    more["related_cases"] = [_related(reader, case, id) for id in shown["related"][:_MOST_RELATED]]
    return shown | more | {"lead_credits": credits_named(reader, shown["leads"])}


def _related(reader: Reader, case: Row, case_id: str) -> Row:
    other, own_id = every_case(reader)[case_id], case["case_id"]
    ties = {
        "explains": case_id in case["explained_by"],
        "explained": own_id in other["explained_by"],
        "lacks": own_id in other["leads"],
    }
    tie = next((name for name, holds in ties.items() if holds), "in_doubt")
    names = ("case_id", "cause", "partner", "currency", "amount", "state")
    return {name: other[name] for name in names} | {"tie": tie}


def attachment(reader: Reader, case_id: str, decision: int) -> OriginalFile:
    """The file that a decision of the case's history attached, checked against its hash."""
    wanted = (decision, "attach", _whole_case(reader, case_id)["case_id"])
    found = [d.details for d in reader.published.decisions if (d.id, d.action, d.case_id) == wanted]
    if not found:
        raise NotFoundError("the case has no such attachment")
    file = found[0]["file"]
    path = intact_path(reader.published.workspace, file, found[0]["sha256"], "attachment")
    return OriginalFile(path, _attached_name(file))


def _whole_case(reader: Reader, case_id: str) -> Row:
    case = every_case(reader).get(case_id.strip().upper())
    if case is None or not reader.asker.sees(case["partner"]):
        raise NotFoundError(f"there is no case {case_id}")
    return without_shared_names(reader, [case])[0]


def _own_cases(reader: Reader) -> list[Row]:
    return without_shared_names(reader, reader.own(every_case(reader).values()))


def _shown(reader: Reader, case: Row) -> Row:
    shown = dict(own_pointers(reader, case))
    for name in _INNER:
        del shown[name]
    if case["kind"] in ("conflict", "quarantine") and not reader.asker.sees_all:
        shown["detail"] = None  # It may quote the record that this one clashes with.
    return shown


def _row(reader: Reader, case: Row) -> Row:
    """Only what is the same for all who see the case, since they share it."""
    key = RowKey(*(case[name] for name in ("settlement_batch", "partner", "provider", "currency")))
    found = explanation(reader, key)
    row = {name: found[name] for name in ("payable", "confirmed", "difference", "advice")}
    return row | {"causes": [{n: each[n] for n in ("cause", "amount")} for each in found["causes"]]}


def _by_group(reader: Reader) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for case in _own_cases(reader):
        if case["state"] != "closed":
            found[case["group"]].append(case)
    return dict(found)


def _seen_of_group(members: list[Row]) -> str:
    return digest(sorted(case["case_id"] + case["seen"] for case in members))


def _has_original(reader: Reader, case: Row) -> bool:
    if case["record_id"] is None or reader.asker.may(Right.OVERSEE):
        return case["record_id"] is not None
    lines = reader.published.engine.rows(_ACCOUNT, record_id=case["record_id"])
    return any(line["account"] in own_accounts(reader) for line in lines)


def _attached_name(file: str) -> str:
    return Path(file).name.partition("_")[2]
