"""Cases: what the publication finds wrong, with what people have decided about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal

from lastro.core.money import to_decimal
from lastro.evidence.causes import QUARANTINED
from lastro.evidence.line_copies import decisions_by_case
from lastro.evidence.listing import Listing, Request
from lastro.evidence.pointers import POINTERS, examine
from lastro.evidence.published import Published
from lastro.lake.engine import Row
from lastro.pipeline.loads import load_and_number
from lastro.review.decisions import Decision
from lastro.review.history import Change, stored_changes
from lastro.review.rulings import STATES, standing_ruling

_OWNERS = {
    "contracts": """no_contract overlapping_contract unknown_partner currency_mismatch
        ambiguous_contract amount_too_small""",
    "integrations": """unreadable_record missing_field invalid_amount invalid_date invalid_field
        schema_pending no_reference_date""",
}
_USUAL_OWNER = {cause: owner for owner, causes in _OWNERS.items() for cause in causes.split()}
_OF_RECORDS = ("conflict", "quarantine")
_OF_MONEY = "kind in ('difference', 'credit')"
_BEYOND_TOLERANCE = "(kind <> 'difference' or amount is null or abs(amount) > $tolerance)"


def cases(published: Published, ids: Iterable[str] | None = None) -> list[Row]:
    """Those that the publication has, oldest first: all, or those with these ids."""
    findings = _findings(published, ids)
    around = []
    if ids is not None:
        # Only the cases that point to a record or a credit can tell what it points back to.
        asked = {finding["case_id"] for finding in findings}
        if any(finding["kind"] != "difference" for finding in findings):
            around = [f for f in _findings(published, where=_OF_MONEY) if f["case_id"] not in asked]
    examine(published, findings + around)
    return _cases(published, findings)


def _findings(
    published: Published, ids: Iterable[str] | None = None, where: str = "true"
) -> list[Row]:
    return published.engine.rows(
        f"""select * from gold.findings
        where {_BEYOND_TOLERANCE} and {where} and ($ids is null or case_id in (select unnest($ids)))
        order by date nulls first, provider, settlement_batch, partner, record_id""",
        tolerance=to_decimal(published.settings.tolerance_cents),
        ids=None if ids is None else list(ids) or [""],
    )


def _cases(published: Published, findings: list[Row]) -> list[Row]:
    log = decisions_by_case(published)
    return [_case(published, finding, log[finding["case_id"]]) for finding in findings]


def closed_cases(published: Published) -> list[Row]:
    """Those that new data or a decision has ended, as they last stood."""
    changes, log = case_changes(published), decisions_by_case(published)
    ended = {c.case_id for c in {c.case_id: c for c in changes}.values() if c.finding is None}
    last = {c.case_id: dict(c.finding) for c in changes if c.finding and c.case_id in ended}
    tolerance = to_decimal(published.settings.tolerance_cents)
    closed = []
    for case_id, finding in last.items():
        for name in ("date", "not_before"):
            finding[name] = finding.get(name) and date.fromisoformat(finding[name])
        finding |= {n: finding[n] and Decimal(finding[n]) for n in ("amount", "payable")}
        amount = finding["amount"] if finding["kind"] == "difference" else None
        if amount is None or abs(amount) > tolerance:
            closed.append(_case(published, finding, log[case_id]) | {"state": "closed"})
    return closed


def undecided(found: Iterable[Row], month: date) -> list[Row]:
    """Those that keep the month from closing. One with no date could be of any month."""
    return [
        case
        for case in found
        if case["state"] in ("open", "carried") and (case["month"] or month) <= month
    ]


def record_cases_taken_up(published: Published) -> list[Row]:
    """The cases of the quarantined records about which a person has done something."""
    ids = {decision.case_id for decision in published.decisions if ":" in decision.case_id}
    return _cases(published, _findings(published, ids, f"kind in {_OF_RECORDS}")) if ids else []


def reversal_cases(published: Published) -> list[Row]:
    findings = _findings(published, where="kind = 'reversal'")
    return _cases(published, findings) if findings else []


def usual_owner(published: Published, cause: str, held_for: str = "") -> str:
    """A difference that a record in quarantine explains goes by the reason it is `held_for`."""
    owners = published.settings.owners
    cause = held_for if cause == QUARANTINED and cause not in owners else cause
    return owners.get(cause) or _USUAL_OWNER.get(cause, "finance")


def case_changes(published: Published) -> list[Change]:
    with published.workspace.database.read() as connection:
        return stored_changes(connection, published.publication.id if published.publication else 0)


def _case(published: Published, finding: Row, log: list[Decision]) -> Row:
    cause, record_id = finding.get("cause") or finding["status"], finding["record_id"]
    ruling = standing_ruling(finding, log)
    owners = [decision.details["owner"] for decision in log if decision.action == "assign"]
    day = finding["date"] or finding.get("not_before")
    month = day and day.replace(day=1)
    if ruling and ruling.action == "carry":
        month = date.fromisoformat(ruling.details["to"])
    origin = dict.fromkeys(("source_file", "source_record_id"))
    scope = "bank" if finding["kind"] == "reversal" else finding["provider"]
    if record_id:
        origin = published.origin(record_id)
        if finding["kind"] in _OF_RECORDS:
            scope = published.loads[load_and_number(record_id)[0]].source
    usual = usual_owner(published, cause, finding.pop("held_for", ""))
    return {
        **{name: [] for name in POINTERS},
        **finding,
        **origin,
        "cause": cause,
        "group": f"{cause}:{scope}",
        "state": STATES[ruling.action] if ruling else "open",
        "owner": owners[-1] if owners else usual,
        "month": month,
        "reason": ruling and ruling.reason,
        "decided_by": ruling and ruling.actor,
        "notes": sum(decision.action == "note" for decision in log),
        "attachments": sum(decision.action == "attach" for decision in log),
    }


def _groups(request: Request) -> Iterator[Row]:
    groups = defaultdict(list)
    for case in cases(request.published):
        groups[case["group"], case["currency"]].append(case)
    for (group, currency), members in groups.items():
        amounts = [case["amount"] for case in members]
        yield {
            "group": group,
            "cause": members[0]["cause"],
            "owners": sorted({case["owner"] for case in members}),
            "cases": len(members),
            "open": sum(case["state"] == "open" for case in members),
            "currency": currency,
            "amount": None if None in amounts else sum(amounts),
        }


_COLUMNS = """case_id kind state cause group owner month date provider settlement_batch partner
    currency amount detail reason decided_by notes attachments source_file source_record_id
    related explained_by leads"""
_SHOWN = "case_id state cause owner date provider settlement_batch partner currency amount"
_GROUP_COLUMNS = "group cause owners cases open currency amount"

REPORTS = {
    "cases": Listing(lambda request: cases(request.published), _COLUMNS, _SHOWN, {"due": "date"}),
    "closed-cases": Listing(
        lambda request: closed_cases(request.published), _COLUMNS, _SHOWN, {"due": "date"}
    ),
    "case-groups": Listing(_groups, _GROUP_COLUMNS, _GROUP_COLUMNS),
}
