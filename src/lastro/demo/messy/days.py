"""The scenario's calendar. It is apart from Lastro's, so that a wrong holiday there shows."""

from collections.abc import Iterator
from datetime import date, timedelta

MONTHS = (date(2026, 9, 1), date(2026, 10, 1), date(2026, 11, 1))
FIRST_DAY, LAST_DAY = MONTHS[0], date(2026, 11, 30)
# Card sales from before the first day are still to be paid.
FIRST_SALE = date(2026, 8, 3)
CONTRACT_CHANGE = date(2026, 10, 15)
# Each export repeats some days of the one before, and the last reaches into December.
EXPORTS = (
    (FIRST_DAY, date(2026, 10, 2)),
    (date(2026, 9, 28), date(2026, 11, 3)),
    (date(2026, 10, 28), date(2026, 12, 2)),
)
TODAY = EXPORTS[-1][1]

_HOLIDAYS = {
    *(date(2026, *day) for day in ((9, 7), (10, 12), (11, 2), (11, 15), (11, 20), (12, 25))),
    *(date(2027, *day) for day in ((1, 1), (2, 8), (2, 9), (3, 26), (4, 21), (5, 1), (5, 27))),
}


def later(day: date, days: int) -> date:
    return day + timedelta(days=days)


def each_day(first: date, last: date) -> Iterator[date]:
    return (later(first, offset) for offset in range((last - first).days + 1))


def is_open(day: date) -> bool:
    return day.weekday() < 5 and day not in _HOLIDAYS


def when_open(day: date) -> date:
    """That day if the banks open, or else the next on which they do."""
    while not is_open(day):
        day = later(day, 1)
    return day


def open_days_later(day: date, days: int) -> date:
    for _ in range(days):
        day = when_open(later(day, 1))
    return day
