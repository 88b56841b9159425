"""What a provider's record still says when one of its amounts or dates cannot be read.

Its day keeps it from holding up other months, and its key lets a corrected copy replace it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from lastro.formats.providers.feeds import Entry, Event
from lastro.formats.providers.values import Item, RecordError

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class _Filled(Item):
    """Gives a stand-in for each amount and each date that it cannot read."""

    amount: int
    time: datetime

    def cents(self, name: str) -> int:
        return _or(super().cents, name, self.amount)

    def decimal(self, name: str) -> int:
        return _or(super().decimal, name, self.amount)

    def moment(self, name: str) -> datetime:
        return _or(super().moment, name, self.time)


def salvaging(
    read: Callable[[Item], Entry], item: Item, reread: Callable[[Item], Entry] | None = None
) -> Entry:
    """A refusal gains what is `legible`. A `read` that keeps count needs another to `reread`."""
    try:
        return read(item)
    except RecordError as error:
        error.legible = _legible(reread or read, item)
        raise


def _legible(read: Callable[[Item], Entry], item: Item) -> Event:
    """The fields of its first event that come out the same with very different stand-ins."""
    stand_ins = (
        _Filled(item.values, amount=10**12, time=datetime(1901, 1, 2, tzinfo=UTC)),
        _Filled(item.values, amount=7, time=datetime(2198, 7, 8, tzinfo=UTC)),
        _Filled(item.values, amount=-(10**12), time=datetime(1902, 3, 4, tzinfo=UTC)),
        _Filled(item.values, amount=-11, time=datetime(2197, 9, 10, tzinfo=UTC)),
    )
    readings = []
    for filled in stand_ins:
        with suppress(RecordError):  # A reader may refuse one of the signs.
            entry = read(filled)
            readings.append({"currency": entry.currency} | next(iter(entry.events), {}))
    if len(readings) < 2:
        return {}
    same = {n: v for n, v in readings[0].items() if all(each.get(n) == v for each in readings)}
    return same | {"fingerprint": None}


def _or(read: Callable[[str], T], name: str, stand_in: T) -> T:
    try:
        return read(name)
    except RecordError:
        return stand_in
