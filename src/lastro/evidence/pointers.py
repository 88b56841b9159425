"""The cause of each difference, and the other cases and credits that a case points to."""

from collections import defaultdict
from datetime import timedelta

from lastro.core.money import parse_cents
from lastro.evidence.causes import UNDER_INVESTIGATION, find_causes
from lastro.evidence.held_events import HeldEvents
from lastro.evidence.leads import find_leads
from lastro.evidence.published import Published
from lastro.lake.engine import Row

# Each is a list of ids: of cases, of those of them that account for this one, and of bank lines.
POINTERS = ("related", "explained_by", "leads")

_DAYS_TO_ARRIVE = [timedelta(days=n) for n in range(6)]


def examine(published: Published, findings: list[Row]) -> None:
    """Give these rows of `gold.findings` their `cause` and their pointers."""
    by_id = {finding["case_id"]: finding for finding in findings}
    pointed_from = defaultdict(list)

    def point(finding: Row, held: list[Row], in_doubt: list[Row]) -> None:
        finding["explained_by"] = [event["case_id"] for event in held]
        finding["related"] = [event["case_id"] for event in held + in_doubt]
        finding["held_for"] = held[0]["reason"] if held else ""
        for case_id in by_id.keys() & {*finding["related"], *finding.get("leads", ())}:
            pointed_from[case_id].append(finding["case_id"])

    differences = [finding for finding in findings if finding["kind"] == "difference"]
    rows = [f | {"difference": f["amount"], "due_date": f["date"]} for f in differences]
    found = find_causes(published, rows)
    leads = find_leads(published, rows, found)
    for finding, causes, credits in zip(differences, found, leads, strict=True):
        cause = causes.cause_of(finding["amount"])
        is_named = finding["status"] == "difference" or cause not in (None, UNDER_INVESTIGATION)
        finding["cause"] = cause if is_named else finding["status"]
        finding["leads"] = [credit["id"] for credit in credits]
        point(finding, causes.held, causes.in_doubt)

    # A batch that is wholly in quarantine has no row, so its credit is one that no row expects.
    if credits := [f for f in findings if f["kind"] == "credit" and f["partner"]]:
        days = [(None, credit["date"] - late) for credit in credits for late in _DAYS_TO_ARRIVE]
        held = HeldEvents(published, days)
        for credit in credits:
            of_day = held.of(credit, credit["date"], partner=credit["partner"])
            point(credit, _paid_by(held, credit), [e for e in of_day if e["cents"] is None])
    for case_id, others in pointed_from.items():
        by_id[case_id]["related"] = by_id[case_id].get("related", []) + others


def _paid_by(held: HeldEvents, credit: Row) -> list[Row]:
    cents = parse_cents(f"{credit['amount']:f}")
    for late in _DAYS_TO_ARRIVE:
        events = held.of(credit, credit["date"] - late, partner=credit["partner"])
        if found := held.adding_up(events, credit["partner"], cents):
            return found
    return []
