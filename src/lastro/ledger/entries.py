"""An entry, a change to one, and a line that was turned away.

They are tuples because a file makes 99,999 of them.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

INSERT, REPLACE, SKIP, UNDO, VOID = "INSERT", "REPLACE", "SKIP", "UNDO", "VOID"
OK, ERROR, NOT_REACHED = "OK", "ERROR", "--"


class Entry(NamedTuple):
    """An absent account is empty text. `import_id` and `line` say where the entry came from."""

    day: date
    debit: str
    credit: str
    cents: int
    history: str
    text: str
    import_id: int
    line: int

    @property
    def content(self) -> tuple[object, ...]:
        """What the entry says, wherever it came from."""
        return self[:-2]


class Change(NamedTuple):
    """`old` leaves the books and `new` enters them, unless the action is SKIP."""

    action: str
    lot: str
    document: str
    code: str
    old: Entry | None
    new: Entry | None


class Rejection(NamedTuple):
    """A line that did not reach the books, as its report shows it."""

    line: int
    entry: str
    calendar: str = OK
    account: str = OK
    history: str = OK
    batch: str = NOT_REACHED
    document: str = NOT_REACHED
    entry_status: str = NOT_REACHED
    message: str = ""
    status: str = ERROR


def is_one_sided(entry: Entry | None) -> bool:
    return entry is not None and not (entry.debit and entry.credit)


def imbalances(changes: Iterable[Change]) -> dict[tuple[str, str], tuple[date, int]]:
    """By lot and document: a day that the changes would unbalance, and its debits less credits.

    Every day of every document balances before them, so only their own sum matters.
    """
    excess: Counter[tuple[str, str, date]] = Counter()
    for _, lot, document, _, old, new in changes:
        if new and not (new.debit and new.credit):
            excess[lot, document, new.day] += new.cents if new.debit else -new.cents
        if old and not (old.debit and old.credit):
            excess[lot, document, old.day] -= old.cents if old.debit else -old.cents
    return {(lot, doc): (day, cents) for (lot, doc, day), cents in sorted(excess.items()) if cents}
