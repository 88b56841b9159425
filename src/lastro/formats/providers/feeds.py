"""What the readers of providers share: from records to events, totals and warnings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from lastro.core.money import format_cents, to_decimal
from lastro.formats.providers.values import Item, RecordError
from lastro.formats.records import (
    EVENT_AMOUNTS,
    EVENTS,
    PARTS_PER_RECORD,
    Reading,
    ReadOptions,
    Record,
)
from lastro.formats.text import whole_characters

# Lastro's fields, with amounts in cents. None leaves a field out.
Event = dict[str, object]


@dataclass(frozen=True)
class Entry:
    """What one record means, and its amounts as it states them. None is an amount not stated."""

    events: Sequence[Event]
    gross_cents: int | None
    fees_cents: int | None
    net_cents: int | None
    notes: Sequence[str] = ()
    currency: str = "BRL"


@dataclass(frozen=True)
class Feed:
    """One of a provider's lists. `check` finds faults that no single record shows."""

    provider: str
    name: str
    fits: Callable[[Item], bool]
    read: Callable[[Item, ReadOptions], Entry]
    check: Callable[[Sequence[Item]], Iterable[str]] = lambda _: ()


@dataclass(frozen=True)
class Outcome:
    number: int
    payload: str
    result: Entry | RecordError


def attempt(read: Callable[[], Entry]) -> Entry | RecordError:
    try:
        entry = read()
    except RecordError as error:
        return error
    if len(entry.events) > PARTS_PER_RECORD:
        cause = f"the record holds {len(entry.events)} events, and the most is {PARTS_PER_RECORD}"
        return RecordError(cause)
    return entry


def fingerprint(*values: object) -> str:
    return "|".join(map(str, values))


def fee_events(like: Event, reference: str, cents_by_kind: Mapping[str, int]) -> list[Event]:
    """A `fee` event for each charge that is not zero, on the payment, day and batch of `like`."""
    shared = like | {"type": "fee", "event_ref": reference, "fee": None}
    return [shared | {"kind": kind, "amount": c} for kind, c in cents_by_kind.items() if c]


def reading_of(
    provider: str,
    file_format: str,
    outcomes: Sequence[Outcome],
    options: ReadOptions,
    warnings: Iterable[str] = (),
) -> Reading:
    provider = options.constants.get("provider", provider)
    entries = [each.result for each in outcomes if isinstance(each.result, Entry)]
    return Reading(
        EVENTS,
        file_format,
        lambda: (record for each in outcomes for record in _records(each, provider)),
        warnings=(*warnings, *_notes(outcomes)),
        stated=_stated(entries),
    )


def _records(outcome: Outcome, provider: str) -> Iterable[Record]:
    if isinstance(outcome.result, RecordError):
        problem = ("unreadable_record", str(outcome.result))
        fields = {"provider": provider} | _fields(outcome.result.legible)
        yield Record(outcome.number, outcome.payload, fields, problem)
        return
    for part, event in enumerate(outcome.result.events):
        fields = {"provider": provider, "currency": outcome.result.currency} | _fields(event)
        yield Record(outcome.number, outcome.payload, fields, part=part)


def _fields(event: Mapping[str, object]) -> dict[str, str]:
    return {name: _spelt(name, value) for name, value in event.items() if value is not None}


def _spelt(name: str, value: object) -> str:
    if name in EVENT_AMOUNTS and isinstance(value, int):
        return format_cents(value)
    return whole_characters(str(value))


def _notes(outcomes: Sequence[Outcome]) -> Iterable[str]:
    numbers = defaultdict(list)
    for outcome in outcomes:
        for note in outcome.result.notes if isinstance(outcome.result, Entry) else ():
            numbers[note].append(outcome.number)
    for note, (first, *others) in numbers.items():
        more = f" and {len(others):,} more" if others else ""
        yield f"record {first}{more}: {note}"


def _stated(entries: Sequence[Entry]) -> dict[str, object]:
    totals: list[dict[str, object]] = []
    for currency in sorted({entry.currency for entry in entries}):
        own = [entry for entry in entries if entry.currency == currency]
        totals.append(
            {
                "currency": currency,
                "gross": _total([entry.gross_cents for entry in own]),
                "fees": _total([entry.fees_cents for entry in own]),
                "net": _total([entry.net_cents for entry in own]),
            }
        )
    amounts = totals[0] if len(totals) == 1 else dict.fromkeys(["currency", "gross", "fees", "net"])
    return {"records": len(entries), **amounts, "by_currency": totals}


def _total(cents: Sequence[int | None]) -> Decimal | None:
    return None if None in cents else to_decimal(sum(filter(None, cents)))
