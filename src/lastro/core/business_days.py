"""Brazil's banking calendar: the national holidays that ANBIMA lists."""

from datetime import date, timedelta
from functools import cache

from dateutil.easter import easter

_FIXED = ((1, 1), (4, 21), (5, 1), (9, 7), (10, 12), (11, 2), (11, 15), (12, 25))
# Carnival Monday and Tuesday, Good Friday, Corpus Christi.
_DAYS_FROM_EASTER = (-48, -47, -2, 60)
_BLACK_CONSCIOUSNESS_SINCE = 2024


@cache
def holidays(year: int) -> frozenset[date]:
    days = {date(year, month, day) for month, day in _FIXED}
    days |= {easter(year) + timedelta(days=offset) for offset in _DAYS_FROM_EASTER}
    if year >= _BLACK_CONSCIOUSNESS_SINCE:
        days.add(date(year, 11, 20))
    return frozenset(days)


def is_business_day(day: date) -> bool:
    return day.weekday() < 5 and day not in holidays(day.year)


def next_business_day(day: date) -> date:
    day += timedelta(days=1)
    while not is_business_day(day):
        day += timedelta(days=1)
    return day


def next_month(day: date) -> date:
    """Its first day."""
    return (day.replace(day=1) + timedelta(days=31)).replace(day=1)
