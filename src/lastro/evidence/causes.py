"""How much of a difference the provider's own records explain. Nothing else is a cause."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from operator import itemgetter

from lastro.core.money import to_decimal
from lastro.evidence.held_events import HeldEvents, grouped
from lastro.evidence.published import Published
from lastro.evidence.shares import Shares
from lastro.evidence.workings import is_first_time
from lastro.lake.engine import Row
from lastro.pipeline.catalog import standing_rows

UNDER_INVESTIGATION, QUARANTINED = "under_investigation", "quarantined_record"
_CHARGE_CAUSES = {"fee": "provider_fee", "adjustment": "adjustment"}

_MOST_IN_DOUBT = 100
_BATCH = ("provider", "currency", "settlement_batch")
_row_of = itemgetter(*_BATCH, "partner")
_KEY = ", ".join(_BATCH)
_WANTED = f"semi join work.wanted using ({_KEY})"

# A charge that names no batch has its day as one. It goes to the only batch of that day.
_CHARGES = f"""
    with sole_batches as (
        select provider, currency, event_date, agreed(settlement_batch) as sole_batch
        from gold.batch_totals
        group by all
    ),
    charges as (
        select
            record_id, type, kind, partner, event_date, reported, to_cents(reported) as cents,
            provider, currency,
            unnest(list_distinct([
                settlement_batch,
                case when settlement_batch = cast(event_date as text) then sole_batch end
            ])) as settlement_batch
        from ({standing_rows("gold.fact_fees")})
        left join sole_batches using (provider, currency, event_date)
        where type in ('fee', 'adjustment') and fee_basis is null
    )
    select * from charges {_WANTED} order by record_id
"""
_ALL_OTHER_FEES = f"""
    create table found.other_fees as
    select
        {_KEY}, contract_version_id, to_cents(fee) as agreed, to_cents(reported) as reported,
        count(*) as events
    from ({standing_rows("gold.fact_fees")})
    where (type = 'settlement' or is_reversal(type)) and reported <> fee and partner is null
    group by all
"""
_OTHER_FEES = f"select * from found.other_fees {_WANTED}"
# What the provider's own split gave each partner, less what the contract does.
_SPLIT_GAPS = f"""
    with events as (
        select * from silver.current_events {_WANTED} where is_counted and split_id is not null
    ),
    sides as (
        select
            {_KEY}, partner,
            signed_gross(type, amount) - if(type = 'tax_withholding', amount, 0) as paid,
            reported_fee as charged
        from events
        union all
        select
            {_KEY}, parts.partner, tax_withheld - gross, if(reported_fee is null, 0, -parts.fee)
        from ({standing_rows("silver.allocations")}) as parts
        join events using (record_id, {_KEY})
    )
    select
        {_KEY}, partner, to_cents(sum(paid)) as paid, to_cents(coalesce(sum(charged), 0)) as charged
    from sides
    group by all
"""
_DIFFERENCES = f"""
    select {_KEY}, partner, status, due_date, to_cents(difference) as cents
    from gold.fact_reconciliation {_WANTED}
    where difference <> 0
"""
# A payer rule does not know which of a day's rows a credit falls short of.
_POOLED_DAYS = f"""
    with days as (
        select provider, currency, partner, due_date
        from gold.fact_reconciliation
        semi join (from gold.matches where method = 'payer_rule') using ({_KEY}, partner)
        intersect
        select provider, currency, partner, due_date
        from gold.fact_reconciliation {_WANTED}
        where difference <> 0 or status = 'unmatched'
    )
    select {_KEY}, partner, status, due_date, to_cents(coalesce(difference, -payable)) as cents
    from gold.fact_reconciliation
    semi join days using (provider, currency, partner, due_date)
    where difference is not null or status = 'unmatched'
    order by settlement_batch
"""


@dataclass
class Causes:
    """`explained` holds cents by cause, signed like the difference.

    Of the events in quarantine, the `held` account for their part of it. Others are `in_doubt`.
    """

    explained: dict[str, int]
    charges: list[Row]
    held: list[Row] = field(default_factory=list)
    in_doubt: list[Row] = field(default_factory=list)

    def unexplained(self, difference: Decimal | None) -> Decimal | None:
        return None if difference is None else difference - to_decimal(sum(self.explained.values()))

    def cause_of(self, difference: Decimal | None) -> str | None:
        if difference and self.unexplained(difference):
            return UNDER_INVESTIGATION
        return max(self.explained, key=lambda cause: abs(self.explained[cause]), default=None)


def find_causes(published: Published, rows: list[Row]) -> list[Causes]:
    """Those of each of these rows of the reconciliation."""
    if not rows:
        return []
    engine, batch_of = published.engine, itemgetter(*_BATCH)
    if is_first_time(engine, "other_fees"):
        engine.execute(_ALL_OTHER_FEES)
    _want(published, rows)
    pooled = engine.rows(_POOLED_DAYS)
    _want(published, rows + pooled)
    charges, other_fees, gaps, differences = (
        grouped(engine.rows(query), batch_of)
        for query in (_CHARGES, _OTHER_FEES, _SPLIT_GAPS, _DIFFERENCES)
    )
    shares, explained, effects = Shares(engine), {}, {}
    for batch in set(map(batch_of, rows + pooled)):
        excess = _fees_above_contract(other_fees[batch], shares)
        effects[batch] = _effects(charges[batch], gaps[batch], excess)
        explained[batch] = _explain_batch(effects[batch], differences[batch])
    unequal = [row for batch in effects for row in differences[batch]]
    by_row = {
        _row_of(row): Causes(
            dict(explained[batch_of(row)].get(row["partner"], {})),
            [c for c in charges[batch_of(row)] if c["partner"] in (None, row["partner"])],
        )
        for row in rows + pooled + unequal
    }
    days = grouped(pooled, itemgetter("provider", "currency", "partner", "due_date")).values()
    for day in days:
        own_effects = [effects[batch_of(row)][row["partner"]] for row in day]
        by_row |= _explain_day(day, own_effects, [by_row[_row_of(row)] for row in day])

    held = HeldEvents(published, map(itemgetter("settlement_batch", "due_date"), rows + pooled))
    for batch in effects:
        _blame_batch(held, differences[batch], effects[batch], by_row)
    for day in days:
        places = {place for row in day for place in (row["settlement_batch"], row["due_date"])}
        events = held.of(day[0], *sorted(places, key=str), partner=day[0]["partner"])
        _blame_together(held, events, day[0]["partner"], day, by_row)
    for row in rows:
        _note_doubts(held, row, by_row[_row_of(row)])
    return [by_row[_row_of(row)] for row in rows]


def _blame_batch(
    held: HeldEvents,
    rows: list[Row],
    effects: dict[str | None, Counter[str]],
    by_row: dict[object, Causes],
) -> None:
    """Events in quarantine explain all that the other records leave, to the cent, or nothing."""
    if not rows or not (events := held.of(rows[0], rows[0]["settlement_batch"])):
        return
    for row in rows:
        own, both = effects[row["partner"]], effects[row["partner"]].copy()
        both.update(effects[None])
        causes = by_row[_row_of(row)]
        # What takes more than a whole credit leaves none, and a debt.
        is_unpaid = row["status"] == "missing_credit"
        for others in (Counter(causes.explained), own, both):
            cents = row["cents"] - others.total()
            if _left(row, causes) and (
                found := held.adding_up(events, row["partner"], cents, or_less=is_unpaid)
            ):
                together = Counter({**others, QUARANTINED: cents})
                causes.explained, causes.held = dict(_apply(together, row["cents"])), found

    # With no contract to split them by, only the batch's total can be checked.
    nameless = [event for event in events if not event["partner"]]
    credited = [row for row in rows if row["partner"] not in held.paid_by]
    _blame_together(held, nameless, None, credited, by_row)
    for row in credited:
        payees = [each for each in rows if held.paid_by.get(each["partner"]) == row["partner"]]
        _blame_passed_on(by_row[_row_of(row)], payees, by_row)


def _blame_passed_on(operator: Causes, payees: list[Row], by_row: dict[object, Causes]) -> None:
    """What an operator paid on is a part of its own credit, though no contract says which."""
    whole = operator.explained.get(QUARANTINED, 0)
    if not whole or any(event["partner"] or event["version"] for event in operator.held):
        return
    each = [(by_row[_row_of(row)], _left(row, by_row[_row_of(row)])) for row in payees]
    passed_on = [(causes, cents) for causes, cents in each if cents * whole > 0]
    if abs(sum(cents for _, cents in passed_on)) <= abs(whole):
        for causes, cents in passed_on:
            causes.explained[QUARANTINED], causes.held = cents, operator.held


def _blame_together(
    held: HeldEvents,
    events: list[Row],
    partner: str | None,
    rows: list[Row],
    by_row: dict[object, Causes],
) -> None:
    """If the events add up to all that these rows have left, they explain each one's part."""
    each = [(row, by_row[_row_of(row)]) for row in rows]
    left = [(causes, cents) for row, causes in each if (cents := _left(row, causes))]
    # An event that explains one of the rows already has only its rest for the others.
    ids, total = {event["record_id"] for event in events}, sum(cents for _, cents in left)
    for _, causes in each:
        if any(event["record_id"] in ids for event in causes.held):
            total += causes.explained.get(QUARANTINED, 0)
    if left and (found := held.adding_up(events, partner, total)):
        for causes, cents in left:
            causes.explained[QUARANTINED], causes.held = cents, found


def _left(row: Row, causes: Causes) -> int:
    return int(row["cents"]) - sum(causes.explained.values())


def _note_doubts(held: HeldEvents, row: Row, causes: Causes) -> None:
    """While anything is unexplained, any event may be why. One of unknown amount always may."""
    if row["status"] not in ("difference", "missing_credit", "unmatched"):
        return
    is_open = causes.unexplained(row["difference"]) != 0
    blamed = {event["record_id"] for event in causes.held}
    causes.in_doubt = [
        event
        for event in held.of(row, row["settlement_batch"], partner=row["partner"])
        if event["record_id"] not in blamed and (is_open or event["cents"] is None)
    ][:_MOST_IN_DOUBT]


def _explain_day(
    day: list[Row], effects: list[Counter[str]], causes: list[Causes]
) -> dict[object, Causes]:
    """Records may explain another batch only if they account for the whole day, to the cent."""
    left: Counter[str] = Counter()
    for each in effects:
        left.update(each)
    is_explained = [sum(c.explained.values()) for c in causes] == [row["cents"] for row in day]
    if is_explained or left.total() != sum(row["cents"] for row in day):
        return {}
    charges = [charge for each in causes for charge in each.charges if charge["partner"]]
    found = {}
    for row in (row for row in day if row["cents"]):
        if (part := _apply(left, row["cents"])).total() == row["cents"]:
            found[_row_of(row)] = Causes(dict(part), charges)
            left.subtract(part)
    return found


def _want(published: Published, rows: list[Row]) -> None:
    batches = {itemgetter(*_BATCH)(row): {name: row[name] for name in _BATCH} for row in rows}
    published.engine.load("work.wanted", dict.fromkeys(_BATCH, "text"), batches.values())


def _effects(
    charges: list[Row], gaps: list[Row], excess: Counter[str]
) -> dict[str | None, Counter[str]]:
    """What the records would do to each partner's credit, by cause. None is no partner's."""
    effects: dict[str | None, Counter[str]] = defaultdict(Counter)
    for charge in charges:
        effects[charge["partner"]][_CHARGE_CAUSES[charge["type"]]] -= charge["cents"]
    for gap in gaps:
        effects[gap["partner"]]["wrong_split"] += gap["paid"]
        excess[gap["partner"]] += gap["charged"]
    for partner, cents in excess.items():
        effects[partner]["fee_above_contract" if cents > 0 else "fee_below_contract"] -= cents
    return effects


def _explain_batch(
    effects: dict[str | None, Counter[str]], differences: list[Row]
) -> dict[str, Counter[str]]:
    whole = {each["partner"]: each["cents"] for each in differences}
    unpaid = {each["partner"] for each in differences if each["status"] == "missing_credit"}
    explained = {partner: _apply(effects[partner], cents) for partner, cents in whole.items()}
    left = {partner: cents - explained[partner].total() for partner, cents in whole.items()}

    # A charge that names no partner counts once: for the one who could have borne it, or for all.
    shared = effects[None].total()
    bearers = {partner: cents for partner, cents in left.items() if cents * shared > 0}
    bearers = {
        partner: cents for partner, cents in bearers.items() if partner not in unpaid
    } or bearers
    if len(bearers) == 1 or abs(sum(bearers.values())) <= abs(shared):
        for partner, cents in bearers.items():
            explained[partner].update(_apply(effects[None], cents))

    # A charge accounts for a credit that never came only if it took all of it.
    return {
        p: found for p, found in explained.items() if p not in unpaid or found.total() == whole[p]
    }


def _apply(effects: Counter[str], difference: int) -> Counter[str]:
    """Spread the net of the effects, up to the difference, over those that push its way."""
    direction = 1 if difference > 0 else -1
    room = min(direction * difference, direction * effects.total())
    applied: Counter[str] = Counter()
    for cause, cents in sorted(effects.items(), key=lambda effect: -direction * effect[1]):
        if (taken := min(room, direction * cents)) > 0:
            applied[cause] = direction * taken
            room -= taken
    return applied


def _fees_above_contract(other_fees: list[Row], shares: Shares) -> Counter[str]:
    """Each partner's share of the reported fees, less their share of the contract's."""
    excess: Counter[str] = Counter()
    for fees in other_fees:
        for cents, sign in ((fees["reported"], 1), (fees["agreed"], -1)):
            for partner, part in shares.parts(fees["contract_version_id"], "fee", cents).items():
                excess[partner] += sign * part * fees["events"]
    return excess
