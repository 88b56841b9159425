"""Closed months, and what later data changed in them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lastro.core.business_days import next_month
from lastro.evidence.cases import cases
from lastro.evidence.listing import Listing, Request
from lastro.evidence.published import Published
from lastro.evidence.totals import APART, UNKNOWN_CREDIT, ZERO
from lastro.lake.engine import Row
from lastro.review import months
from lastro.review.decisions import ROW_KEY
from lastro.review.months import FIGURES, Closing, Figures, Place, RowChange, month_name

ACCEPTED, TOLERATED = "accepted", "tolerated"

_SUMMED = ("gross", "fees", "tax_withheld", "provision", "expected")
_FROM_THE_BANK = ("confirmed", "difference")
OWN_PARTS = ("own_confirmed", "own_difference")
_COMPARED = (*months.AMOUNTS, *OWN_PARTS)
_DECISIONS = (ACCEPTED, TOLERATED, "disputed", "carried")
_ADJUSTED = ("expected", *_FROM_THE_BANK, ACCEPTED)
TOTALS = (*_SUMMED, *_FROM_THE_BANK, *_DECISIONS, *APART)

_ROWS = """
    select rows.*, case when kind = 'batch' then paid_by end as paid_by
    from gold.fact_reconciliation as rows
    left join registry.partners using (partner)
"""


@dataclass(frozen=True)
class History:
    """The closes that stand, each with what it froze, and the rows as they are now."""

    log: list[Closing]
    closes: dict[Closing, list[RowChange]]
    current: dict[Place, Figures]

    @property
    def last(self) -> Closing | None:
        return next(reversed(self.closes), None)

    def changes_until(self, month: date) -> list[RowChange]:
        """What a close of that month would freeze now."""
        frozen = {place: after for each in self.closes.values() for place, _, after in each}
        places = sorted(place for place in frozen.keys() | self.current if place.month <= month)
        changes = (RowChange(p, frozen.get(p), self.current.get(p)) for p in places)
        return [change for change in changes if change.before != change.after]

    def open_months(self) -> list[date]:
        """Those with rows."""
        found = {place.month for place in self.current}
        return sorted(month for month in found if not self.last or month > self.last.month)

    def pending(self) -> dict[date, list[RowChange]]:
        """By open month: its rows and, in the first, the adjustments that no close has taken."""
        by_month = defaultdict(list)
        for change in self.changes_until(date.max):
            is_late = self.last and change.place.month <= self.last.month
            month = next_month(self.last.month) if self.last and is_late else None
            by_month[month or change.place.month].append(change)
        return by_month


def history(published: Published, found: Iterable[Row] | None = None) -> History:
    """`found` are the publication's cases, if the caller has them."""
    newest = published.publication.id if published.publication else 0
    with published.workspace.database.read() as connection:
        log = [each for each in months.closing_log(connection) if each.publication_id <= newest]
        if published.as_it_stood:
            # A later close froze decisions that are left out, which would pass for adjustments.
            log = [each for each in log if each.at <= published.now]
        closes = {each: months.changes_of(connection, each) for each in months.standing(log)}
    states = {
        tuple(case[name] for name in ROW_KEY): case["state"]
        for case in (cases(published) if found is None else found)
        if case["kind"] == "difference"
    }
    current: dict[Place, Figures] = {}
    for row in published.engine.rows(_ROWS):
        place = Place.of(row)
        # A difference has no case only if it is within the tolerance.
        row["decision"] = states.get(place[1:]) or (TOLERATED if row["difference"] else None)
        current[place] = {name: row[name] for name in FIGURES}
    return History(log, closes, current)


def totals(changes: Sequence[RowChange]) -> Row:
    """What these changes add, for rows of one currency. Unknown if no row has the figure.

    `unknown` counts the rows whose credit is in neither confirmed nor difference.
    """
    sums: Row = dict.fromkeys(TOTALS, ZERO) | dict.fromkeys(_FROM_THE_BANK)
    for _, before, after in changes:
        for row, sign in ((before, -1), (after, 1)):
            for name, amount in _counted(row).items() if row else ():
                if amount is not None:
                    sums[name] = (sums[name] or ZERO) + sign * amount
    unknown = sum(bool(after and after["status"] in UNKNOWN_CREDIT) for _, _, after in changes)
    return {"rows": len(changes), **sums, "unknown": unknown}


def split(month: date, changes: Iterable[RowChange]) -> tuple[list[RowChange], list[RowChange]]:
    """The month's own rows, and its adjustments."""
    own: list[RowChange] = []
    late: list[RowChange] = []
    for change in changes:
        (own if change.place.month == month else late).append(change)
    return own, late


def frozen_row(place: Place, figures: Figures) -> Row:
    return {name: getattr(place, name) for name in ROW_KEY} | _with_own_parts(figures)


def adjustment(month: date, change: RowChange) -> Row:
    place, before, after = change
    row = {
        "month": month_name(month),
        "adjusts": month_name(place.month),
        **{name: getattr(place, name) for name in ROW_KEY},
        "due_date": (after or before or {})["due_date"],
        "change": "changed" if before and after else "added" if after else "removed",
        "fields": [name for name in FIGURES if before and after and before[name] != after[name]],
    }
    sides = [_with_own_parts(side) if side else {} for side in (before, after)]
    for name in (*_COMPARED, "status", "decision"):
        old, new = (side.get(name) for side in sides)
        row |= {f"{name}_before": old, f"{name}_after": new}
        if name in _COMPARED:
            is_known = old is not None or new is not None
            row[f"{name}_change"] = (new or ZERO) - (old or ZERO) if is_known else None
    return row


def _with_own_parts(row: Figures) -> Row:
    """The same as `OWN_CONFIRMED` and `OWN_DIFFERENCE`, for a frozen row."""
    if row["confirmed"] is None:
        return {**row, **dict.fromkeys(OWN_PARTS)}
    return {
        **row,
        "own_confirmed": row["confirmed"] - row["for_others"] - row["passed_on"],
        "own_difference": row["difference"] - row["passed_on"],
    }


def _counted(row: Figures) -> Mapping[str, Decimal | None]:
    """As the summary counts them: what an operator collects for others is in their rows."""
    is_paid, own = row["status"] == "paid_per_provider", _with_own_parts(row)
    return {
        **{name: row[name] for name in (*_SUMMED, "diverted")},
        "confirmed": own["own_confirmed"],
        "difference": own["own_difference"],
        **{name: own["own_difference"] for name in _DECISIONS if name == row["decision"]},
        "paid_per_provider": row["payable"] - row["for_others"] if is_paid else ZERO,
        "provider_balance_change": -row["via_balance"],
    }


def _periods(past: History) -> Iterator[tuple[date, Closing | None, list[RowChange]]]:
    yield from ((closing.month, closing, changes) for closing, changes in past.closes.items())
    yield from ((month, None, changes) for month, changes in sorted(past.pending().items()))


def _months(request: Request) -> Iterator[Row]:
    past, zone = history(request.published), request.published.settings.timezone
    for month, closing, changes in _periods(past):
        own, late = split(month, (c for c in changes if c.place.currency == request.currency))
        adjusted = totals(late) if late else dict.fromkeys(TOTALS, ZERO)
        yield {
            "month": month_name(month),
            "first_day": month,
            "state": "closed" if closing else "open",
            "currency": request.currency,
            **totals(own),
            "adjustments": len(late),
            **{f"adjusted_{name}": adjusted[name] for name in _ADJUSTED},
            "closed_by": closing and closing.actor,
            "closed_at": closing and closing.at.astimezone(zone),
            "publication": closing and closing.publication_id,
            "pack": closing and closing.pack,
            "reopened": sum((e.month, e.action) == (month, months.REOPEN) for e in past.log),
        }


def _adjustments(request: Request) -> Iterator[Row]:
    for month, closing, changes in _periods(history(request.published)):
        for change in split(month, changes)[1]:
            yield adjustment(month, change) | {"state": "closed" if closing else "open"}


ADJUSTMENT_COLUMNS = [
    *("month", "adjusts", *ROW_KEY, "due_date", "change", "fields"),
    *(f"{name}_{side}" for name in ("status", "decision") for side in ("before", "after")),
    *(f"{name}_{side}" for name in _COMPARED for side in ("before", "after", "change")),
]

REPORTS = {
    "months": Listing(
        _months,
        f"""month state currency rows {" ".join(TOTALS)} adjustments adjusted_expected
        adjusted_confirmed adjusted_difference adjusted_accepted closed_by closed_at publication
        pack reopened unknown""",
        """month state rows expected confirmed difference accepted adjustments adjusted_expected
        adjusted_confirmed adjusted_accepted closed_by""",
        {"due": "first_day"},
        is_monthly=True,
    ),
    "adjustments": Listing(
        _adjustments,
        " ".join(["state", *ADJUSTMENT_COLUMNS]),
        """month state adjusts provider settlement_batch partner currency change expected_before
        expected_after expected_change confirmed_change status_after decision_after""",
        {"due": "due_date"},
    ),
}
