"""Which events in quarantine add up to an amount that the bank shows, and no row expects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import product
from math import prod

from lastro.core.money import at_rate
from lastro.evidence.published import Published
from lastro.evidence.shares import Shares
from lastro.evidence.workings import query
from lastro.lake.engine import Row

# What an event would add to each partner's credit. Under None is what it would add to all of them.
Worth = Counter[str | None]

_CREDITS = ("settlement", "refund_reversal", "chargeback_reversal", "adjustment")
_MOST_CHOICES = 64
_ANY = "select 1 from gold.findings where kind in ('conflict', 'quarantine') limit 1"
_PAID_BY = "select partner, paid_by from registry.partners where paid_by is not null"


class HeldEvents:
    """Those of some batches and days."""

    def __init__(self, published: Published, asked: Iterable[tuple[str | None, date]]) -> None:
        engine = published.engine
        self._groups: dict[str | date, list[Row]] = defaultdict(list)
        self._worths: dict[tuple[int, bool], Worth] = {}
        self.paid_by: dict[str, str] = {}
        if not engine.rows(_ANY):
            return
        places = [{"settlement_batch": batch, "day": day} for batch, day in set(asked)]
        engine.load("work.asked", {"settlement_batch": "text", "day": "date"}, places)
        self._shares = Shares(engine)
        self.paid_by = {row["partner"]: row["paid_by"] for row in engine.rows(_PAID_BY)}
        for event in engine.rows(query("held_events")):
            self._groups[event["settlement_batch"]].append(event)
            self._groups[event["event_date"]].append(event)

    def of(self, row: Row, *places: str | date, partner: str | None = None) -> list[Row]:
        """Of these batches or days, those that could be of the row's provider and `partner`."""
        found = {
            event["record_id"]: event
            for place in places
            for event in self._groups.get(place, ())
            if event["provider"] in (None, row["provider"])
            and event["currency"] in (None, row["currency"])
            and (partner is None or self._may_concern(event, partner))
        }
        return list(found.values())

    def adding_up(
        self, events: list[Row], partner: str | None, cents: int, *, or_less: bool = False
    ) -> list[Row]:
        """Those that add up to `cents`: all of them, or else those of one payment.

        With no `partner`, the sum is that of all partners. An unknown amount is in no sum.
        """
        known = [e for e in events if e["cents"] is not None and self._worth(e, True)[partner]]
        if any(
            total == cents or (or_less and total < cents) for total in self._sums(known, partner)
        ):
            return known
        payments = grouped(known, lambda event: event["payment"] or event["event"]).values()
        return [event for own in payments if cents in self._sums(own, partner) for event in own]

    def _sums(self, events: list[Row], partner: str | None) -> Iterator[int]:
        for chosen, with_fee in product(_one_of_each(events), (True, False)):
            if total := sum(self._worth(event, with_fee)[partner] for event in chosen):
                yield total

    def _may_concern(self, event: Row, partner: str) -> bool:
        if event["partner"]:
            partners = {event["partner"]}
        elif event["version"] and not event["recipient"]:
            partners = self._shares.partners(event["version"])
        else:
            return True
        return any(partner in (each, self.paid_by.get(each)) for each in partners)

    def _worth(self, event: Row, with_fee: bool) -> Worth:
        if (key := (event["record_id"], with_fee)) not in self._worths:
            worth = self._parts(event, event["cents"], event["fee_cents"], with_fee)
            if (counted := event["counted_cents"]) is not None:
                worth.subtract(self._parts(event, counted, event["counted_fee_cents"], with_fee))
            for partner in worth.keys() & self.paid_by.keys():
                worth[self.paid_by[str(partner)]] += worth[partner]
            self._worths[key] = worth
        return self._worths[key]

    def _parts(self, event: Row, cents: int, fee: int | None, with_fee: bool) -> Worth:
        """Where the provider reports no fee, it may have taken the contract's, or none."""
        type_, version = event["type"], event["version"]
        sign = 1 if type_ in _CREDITS else -1
        is_sale = type_ not in ("fee", "adjustment", "tax_withholding")
        agreed = at_rate(cents, event["rate_ppm"]) + event["fixed_fee_cents"] if is_sale else 0
        if fee is None or not is_sale:
            has_fee = with_fee and (type_ == "settlement" or event["refund_returns_fee"])
            fee = sign * agreed if has_fee else 0
        worth: Worth = Counter({None: sign * cents - fee})
        if event["partner"]:
            worth[event["partner"]] = worth[None]
        elif version and not event["recipient"] and type_ != "adjustment":
            for basis, part in _pools(event, cents, abs(fee) or agreed, is_sale):
                worth.update(self._shares.parts(version, basis, sign * part))
            worth.update(self._shares.parts(version, "fee", -fee))
        return worth


def _pools(event: Row, cents: int, fee: int, is_sale: bool) -> Iterator[tuple[str, int]]:
    """A reversal is taken to undo a settlement of its own amount."""
    if not is_sale:
        yield "fee" if event["type"] == "fee" else "gross", cents
    elif event["type"].startswith("chargeback") and event["has_chargeback_bearers"]:
        yield "chargeback", cents
    else:
        first = {"fixed": event["fixed_cents"], "fee": fee if event["splits_net"] else 0}
        yield from first.items()
        yield "gross", cents - sum(first.values())


def _one_of_each(events: list[Row]) -> Iterable[tuple[Row, ...]]:
    """Copies and rivals are one event. Where there are many, the first or the last were paid."""
    variants = [
        list({(event["cents"], event["fee_cents"]): event for event in same}.values())
        for same in grouped(events, lambda event: event["event"]).values()
    ]
    if prod(map(len, variants)) <= _MOST_CHOICES:
        return product(*variants)
    return [tuple(each[end] for each in variants) for end in (0, -1)]


def grouped(rows: list[Row], key: Callable[[Row], object]) -> dict[object, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups
