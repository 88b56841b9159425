"""A partner's part of each event, with the multiplication that gives it."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from lastro.core.money import MILLION, format_share, to_decimal
from lastro.evidence.published import Published
from lastro.lake.engine import Row
from lastro.pipeline.loads import record_label

# Where the provider has split an instalment, its first event holds the sums. Tax withheld from a
# named partner is no part of a whole.
_EVENTS = """
    with parts as materialized ({transfers}),
    wholes as (
        select
            record_id, coalesce(split_amount, amount) as whole, fee as whole_fee,
            list_filter(rates_in(tax_rates), lambda rate: rate.partner = $partner)[1].ppm as ppm
        from silver.current_events
        where record_id in (select coalesce(split_id, record_id) from parts)
            and not (type = 'tax_withholding' and partner is not null and split_id is null)
    )
    select parts.* exclude (split_id, revision, sign), whole, whole_fee, ppm
    from parts
    left join wholes on wholes.record_id = coalesce(split_id, parts.record_id)
    order by parts.record_id
"""
_SHARES = """
    select
        contract_version_id, basis, weight, denominator, provision_rate_ppm, split_base,
        fixed_cents, is_as_reported, coalesce(partner, $partner) = $partner as is_own,
        count(*) over (partition by contract_version_id, basis) as among
    from registry.shares
    join registry.weights using (contract_version_id, position)
    join registry.contract_versions using (contract_version_id)
    qualify is_own
"""


def with_arithmetic(published: Published, partner: str, transfers: str) -> list[Row]:
    """The partner's rows of `fact_transfers` that the query gives, each with its `steps`.

    A step is a `figure`, and the `base` and `rate` whose product is its `result`. One that does not
    come out, but for the cents left over, is left out. So no base says more than the result does.
    """
    engine = published.engine
    shares = {
        (s["contract_version_id"], s["basis"]): s for s in engine.rows(_SHARES, partner=partner)
    }
    events = engine.rows(_EVENTS.format(transfers=transfers), partner=partner)
    for event in events:
        event["steps"] = list(_steps(event, shares))
        record_id = event.pop("record_id")
        event |= {"id": record_label(record_id), **published.origin(record_id)}
        del event["whole"], event["whole_fee"], event["ppm"]
    return events


def _steps(event: Row, shares: dict[tuple[str, str], Row]) -> Iterator[Row]:
    version, whole, whole_fee = event["contract_version_id"], event["whole"], event["whole_fee"]
    if (gross := shares.get((version, "gross"))) is None or whole is None:
        return
    if event["type"].startswith("chargeback"):
        gross = shares.get((version, "chargeback"), gross)
    if event["type"] == "tax_withholding":
        yield from _share_of("tax_withheld", whole, gross, event["tax_withheld"])
    elif event["type"] == "settlement" and gross["split_base"] == "net":
        rest = whole - (whole_fee or 0) - to_decimal(gross["fixed_cents"])
        yield from _share_of("expected", rest, gross, event["expected"])
    elif event["type"] == "settlement":
        yield from _share_of(
            "gross", whole - to_decimal(gross["fixed_cents"]), gross, event["gross"]
        )
    else:
        yield from _share_of("gross", whole, gross, event["gross"])
    if whole_fee and (fee := shares.get((version, "fee"))):
        yield from _share_of("fee", whole_fee, fee, event["fee"])
    ppm = gross["provision_rate_ppm"] if event["ppm"] is None else event["ppm"]
    yield from _step(
        "provision", event["gross"], Fraction(ppm or 0, MILLION), event["provision"], 1
    )


def _share_of(figure: str, base: Decimal, share: Row, result: Decimal) -> Iterator[Row]:
    if share["weight"] and not share["is_as_reported"]:
        rate = Fraction(share["weight"], share["denominator"])
        yield from _step(figure, base, rate, result, share["among"])


def _step(figure: str, base: Decimal, rate: Fraction, result: Decimal, cents: int) -> Iterator[Row]:
    gap = abs(abs(Fraction(base)) * rate - abs(Fraction(result)))
    if result and rate and gap * 100 <= cents:
        step = {"figure": figure, "base": abs(base).copy_sign(result), "rate": format_share(rate)}
        yield step | {"result": result, "is_rounded": gap != 0}
