"""How much of a difference the provider's own records explain. Nothing else is a cause."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from lastro.core.money import to_decimal
from lastro.core.splitting import split
from lastro.evidence.published import Published
from lastro.lake.engine import Row
from lastro.pipeline.catalog import standing_rows

UNDER_INVESTIGATION = "under_investigation"
_CHARGE_CAUSES = {"fee": "provider_fee", "adjustment": "adjustment"}

_IN_BATCH = "provider = $provider and currency = $currency and settlement_batch = $batch"

# A charge that names no batch has its day as one. It goes to the only batch of that day.
_CHARGES = f"""
    with charges as (
        select * from ({standing_rows("gold.fact_fees")})
        where type in ('fee', 'adjustment') and fee_basis is null
            and provider = $provider and currency = $currency
    ),
    sole_batches as (
        select event_date
        from gold.batch_totals
        where provider = $provider and currency = $currency
        group by event_date
        having agreed(settlement_batch) = $batch
    )
    select record_id, type, kind, partner, event_date, reported, to_cents(reported) as cents
    from charges
    where settlement_batch = $batch
        or (settlement_batch = cast(event_date as text) and event_date in (from sole_batches))
    order by record_id
"""
_OTHER_FEES = f"""
    select contract_version_id, to_cents(fee) as agreed, to_cents(reported) as reported,
        count(*) as settlements
    from ({standing_rows("gold.fact_fees")})
    where {_IN_BATCH} and type = 'settlement' and reported <> fee and partner is null
    group by all
"""
# What the provider's own split gave each partner, less what the contract does.
_SPLIT_GAPS = f"""
    with events as (
        select * from silver.current_events
        where {_IN_BATCH} and is_counted and split_id is not null
    ),
    sides as (
        select
            partner, signed_gross(type, amount) - if(type = 'tax_withholding', amount, 0) as paid,
            reported_fee as charged
        from events
        union all
        select parts.partner, tax_withheld - gross, if(reported_fee is null, 0, -parts.fee)
        from events
        join ({standing_rows("silver.allocations")}) as parts using (record_id)
    )
    select partner, to_cents(sum(paid)) as paid, to_cents(coalesce(sum(charged), 0)) as charged
    from sides
    group by partner
"""
_DIFFERENCES = f"""
    select partner, status, to_cents(difference) as cents
    from gold.fact_reconciliation
    where {_IN_BATCH} and difference <> 0
"""


@dataclass(frozen=True)
class Causes:
    """`explained` holds cents by cause, signed like the difference."""

    explained: dict[str, int]
    charges: list[Row]


def find_causes(published: Published, row: Row) -> Causes:
    batch = {"provider": row["provider"], "currency": row["currency"]}
    batch["batch"] = row["settlement_batch"]
    charges = published.engine.rows(_CHARGES, **batch)
    differences = published.engine.rows(_DIFFERENCES, **batch)
    left = {each["partner"]: each["cents"] for each in differences}
    unpaid = {each["partner"] for each in differences if each["status"] == "missing_credit"}

    effects: dict[str | None, Counter[str]] = defaultdict(Counter)
    for charge in charges:
        effects[charge["partner"]][_CHARGE_CAUSES[charge["type"]]] -= charge["cents"]
    excess = _fees_above_contract(published, batch)
    for gap in published.engine.rows(_SPLIT_GAPS, **batch):
        effects[gap["partner"]]["wrong_split"] += gap["paid"]
        excess[gap["partner"]] += gap["charged"]
    for partner, cents in excess.items():
        effects[partner]["fee_above_contract" if cents > 0 else "fee_below_contract"] -= cents

    explained = {partner: _apply(effects[partner], cents) for partner, cents in left.items()}
    left = {partner: cents - explained[partner].total() for partner, cents in left.items()}

    # A charge that names no partner counts once: for the one who could have borne it, or for all.
    shared = effects[None].total()
    bearers = {partner: cents for partner, cents in left.items() if cents * shared > 0}
    bearers = {
        partner: cents for partner, cents in bearers.items() if partner not in unpaid
    } or bearers
    if len(bearers) == 1 or abs(sum(bearers.values())) <= abs(shared):
        for partner, cents in bearers.items():
            explained[partner].update(_apply(effects[None], cents))

    own = [charge for charge in charges if charge["partner"] in (None, row["partner"])]
    found = explained.get(row["partner"], Counter())
    # A charge accounts for a credit that never came only if it took all of it.
    if row["partner"] in unpaid and to_decimal(found.total()) != row["difference"]:
        found = Counter()
    return Causes(dict(found), own)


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


def _fees_above_contract(published: Published, batch: Mapping[str, str]) -> Counter[str]:
    """Each partner's share of the reported fees, less their share of the contract's."""
    shares: dict[str, list[Row]] = defaultdict(list)
    for share in published.engine.rows(
        """select contract_version_id, partner, weight, takes_remainder, residual
        from registry.shares
        join registry.weights using (contract_version_id, position)
        join registry.contract_versions using (contract_version_id)
        where basis = 'fee'
        order by position"""
    ):
        shares[share["contract_version_id"]].append(share)

    excess: Counter[str] = Counter()
    for fees in published.engine.rows(_OTHER_FEES, **batch):
        bearers = shares[fees["contract_version_id"]]
        weights = [share["weight"] for share in bearers]
        taker = [share["takes_remainder"] for share in bearers].index(True)
        for cents, sign in ((fees["reported"], 1), (fees["agreed"], -1)):
            parts = split(cents, weights, bearers[0]["residual"], remainder_to=taker)
            for share, part in zip(bearers, parts, strict=True):
                excess[share["partner"]] += sign * part * fees["settlements"]
    return excess
