"""A partner's statement: what was theirs to receive, what arrived, and the balance between."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from lastro.core.errors import NotFoundError
from lastro.evidence.bank import BALANCE_FLOWS
from lastro.evidence.listing import Days
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.scoped.totals import completeness
from lastro.evidence.slices import ROW_COLUMNS, inside, narrowed, transfers_with_due_date
from lastro.evidence.totals import UNKNOWN_CREDIT, ZERO
from lastro.evidence.unclear_reversals import doubted_partners, reversal_gaps
from lastro.evidence.workings import work_out

_OF_PARTNER = "partner = $partner and currency = $currency"
_ROWS = f"""
    select
        * exclude (first_event_date),
        case when status = 'paid_per_provider' then payable else 0 end as paid_per_provider
    from gold.fact_reconciliation
    where {_OF_PARTNER} and due_date <= $last
    order by due_date, kind, {ROW_COLUMNS}
"""
_BALANCE_MOVEMENTS = f"""
    {BALANCE_FLOWS}
    select provider, day as due_date, sum(other) as amount
    from flows
    where {_OF_PARTNER} and other <> 0 and day <= $last
    group by all
    order by due_date, provider
"""
_OPENINGS = f"""
    with keepers as (
        select distinct provider, true as keeps_a_balance from gold.fact_reconciliation
        where {_OF_PARTNER} and via_balance <> 0
    )
    select
        provider, to_money(coalesce(debt_cents, 0)) as debt,
        to_money(if(keeps_a_balance, balance_cents, coalesce(balance_cents, 0))) as balance
    from (select * from registry.openings where {_OF_PARTNER})
    full join keepers using (provider)
    order by provider
"""
_OTHER_CURRENCIES = """
    select currency from gold.fact_reconciliation where partner = $partner
    union select currency from registry.openings where partner = $partner
    except select $currency
    order by currency
"""
_BY_TYPE = f"""
    select if(is_of_refunds(type), 'refund', type) as type, sum(gross) as gross
    from {transfers_with_due_date("found.dated_transfers")}
    where {_OF_PARTNER} and {{inside}}
    group by all
"""
_UNSEEN = (*UNKNOWN_CREDIT, "paid_per_provider")
_GROSS_LINES = {
    "sales": "settlement",
    "refunds": "refund",
    "chargebacks": "chargeback",
    "chargeback_reversals": "chargeback_reversal",
}


def statement(
    reader: Reader,
    partner: str,
    currency: str | None = None,
    first: date | None = None,
    last: date | None = None,
) -> Row:
    """By due date. The balance is what the partner has yet to be seen to receive.

    It is unknown if a provider keeps a balance for them whose opening value was never given.
    `movements` add up to `closing` less `opening`, and `closing_parts` to `closing`.
    Only what falls in the period makes it partial: an earlier credit that is not yet confirmed is
    in the opening balance, as any other that has not been seen to arrive. An earlier reversal that
    is unclear does, since the balances leave it out.
    """
    reader.require_partner(partner)
    engine, days = reader.published.engine, Days("due", first, last)
    names = engine.rows("from gold.dim_partner where partner = $partner", partner=partner)
    if not names:
        raise NotFoundError(f"there is no partner {partner}")
    whose = {"partner": partner, "currency": currency or reader.settings.currency}
    rows = engine.rows(_ROWS, last=days.span[1], **whose)
    moves = engine.rows(_BALANCE_MOVEMENTS, last=days.span[1], **whose)
    openings = engine.rows(_OPENINGS, **whose)
    unknown = [each["provider"] for each in openings if each["balance"] is None]
    held = _sum(each["balance"] or ZERO for each in openings)
    start = held - _sum(each["debt"] for each in openings)

    lines: list[Row] = [row | {"change": _change(row)} for row in rows]
    lines += [move | {"kind": "balance_movements", "change": move["amount"]} for move in moves]
    lines.sort(key=lambda line: line["due_date"])
    opening = balance = start + _sum(x["change"] for x in lines if x["due_date"] < days.span[0])
    lines = [line for line in lines if days.holds(line["due_date"])]
    for line in lines:
        balance += line["change"]
        line["balance"] = None if unknown else balance

    awaited = [row for row in rows if row["status"] in UNKNOWN_CREDIT]
    held += _sum(move["amount"] for move in moves) - _sum(row["via_balance"] for row in rows)
    parts = {
        "pending_differences": -_sum(row["difference"] or ZERO for row in rows),
        "not_yet_confirmed": _sum(row["payable"] for row in awaited),
        "in_provider_balance": held,
    }
    parts["debt_carried"] = balance - _sum(parts.values())
    unconfirmed = sum(days.holds(row["due_date"]) for row in awaited)
    reasons = completeness(reader, whose["currency"], days, partner)["partial_because"]
    if first and partner in doubted_partners(reader.published, whose["currency"]):
        with narrowed(reader.published, days):
            of_the_days = list(reversal_gaps(reader.published, [partner], whose["currency"]))
        with narrowed(reader.published, Days("due", None, last) if last else None):
            reasons = [reason for reason in reasons if reason not in of_the_days]
            reasons += reversal_gaps(reader.published, [partner], whose["currency"])
    return {
        **names[0],
        **whose,
        "filtered_by": "due",
        "from": first,
        "to": last,
        "status": "partial" if reasons or unknown else "complete",
        "partial_because": reasons,
        "opening": None if unknown else opening,
        "movements": _movements(reader, whose, days, lines),
        "closing": None if unknown else balance,
        "closing_parts": parts | ({"in_provider_balance": None} if unknown else {}),
        "provision": _sum(line.get("provision", ZERO) for line in lines),
        "unconfirmed_rows": unconfirmed,
        "earlier_unconfirmed_rows": len(awaited) - unconfirmed,
        "unknown_openings": unknown,
        "other_currencies": [row["currency"] for row in engine.rows(_OTHER_CURRENCIES, **whose)],
        "lines": lines,
    }


def _change(row: Row) -> Decimal:
    received = row["paid_per_provider"] if row["confirmed"] is None else row["confirmed"]
    return Decimal(row["expected"] + row["for_others"] - row["diverted"] - received)


def _movements(reader: Reader, whose: Row, days: Days, lines: list[Row]) -> Row:
    work_out(reader.published, "dated_totals")
    by_type = reader.published.engine.rows(_BY_TYPE.format(inside=inside(days)), **whose)
    gross = {row["type"]: row["gross"] for row in by_type}

    def total(name: str) -> Decimal:
        return _sum(line.get(name) or ZERO for line in lines)

    # Zero would say that nothing arrived, while the bank has not been heard on some rows.
    is_known = total("confirmed") or not any(line.get("status") in _UNSEEN for line in lines)
    return {
        **{line: gross.get(kind, ZERO) for line, kind in _GROSS_LINES.items()},
        "fees": ZERO - total("fees"),
        "tax_withheld": ZERO - total("tax_withheld"),
        "for_others": total("for_others"),
        "balance_movements": total("amount"),
        "diverted": ZERO - total("diverted"),
        "paid_per_provider": ZERO - total("paid_per_provider"),
        "confirmed": ZERO - total("confirmed") if is_known else None,
    }


def _sum(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, ZERO)
