"""A planted fault, and all that Lastro should say because of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from random import Random
from typing import TypeVar

from lastro.demo.messy.days import FIRST_DAY, LAST_DAY
from lastro.demo.messy.world import Partner

T = TypeVar("T")


@dataclass(frozen=True)
class Sign:
    """A name in a report, for a subject: a place, a partner, a document's id or a file's record."""

    report: str
    name: str
    subject: str
    cents: int | None


@dataclass
class Fault:
    """The first sign is the fault's own name.

    `shifts` is how far the bank ends up from what is expected, in each place. `held` are the
    subjects that a record in quarantine takes with it. If a fault `spreads`, the cases that add up
    to its shifts may have any name.
    """

    kind: str
    partner: Partner
    day: date
    cents: int
    signs: list[Sign]
    shifts: dict[str, int] = field(default_factory=dict)
    held: set[str] = field(default_factory=set)
    spreads: bool = False


def place(provider: str | None, partner_id: str | None, day: date | None) -> str:
    return f"{provider} {partner_id} {day}"


@dataclass
class Planter:
    """Keeps faults apart, so that each has signs of its own: one a partner, and one a place."""

    random: Random
    operator: Partner
    times: int
    faults: list[Fault] = field(default_factory=list)

    def plant(self, sites: Iterable[T], plant: Callable[[T], Fault | None]) -> None:
        """`plant` changes nothing, and gives None, at a site that does not suit it."""
        left, shuffled = self.times, list(sites)
        self.random.shuffle(shuffled)
        while left and shuffled:
            if fault := plant(shuffled.pop()):
                self.faults.append(fault)
                left -= 1

    def is_free(self, partner: Partner, provider: str, day: date) -> bool:
        if not FIRST_DAY <= day <= LAST_DAY or partner.days_late:
            return False
        if partner is self.operator:
            return not any(place(provider, partner.id, day) in each.shifts for each in self.faults)
        return not any(each.partner in (partner, partner.twin) for each in self.faults)
