"""Reports of what reached the bank, of what did not, and of what providers still hold."""

from collections.abc import Callable, Iterable

from lastro.evidence.listing import Listing, Request
from lastro.evidence.suggestions import suggestions
from lastro.evidence.workings import sourced
from lastro.lake.engine import Row, among

_UNMATCHED = (
    "select *, record_label(record_id) as line from gold.unmatched_credits order by date, record_id"
)
_MATCHES = """
    select
        matches.*, record_label(record_id) as line, account, date, description, due_date,
        lines.amount as line_amount
    from gold.matches
    join silver.statement_lines as lines using (record_id, currency)
    join gold.fact_reconciliation using (provider, settlement_batch, partner, currency)
    order by date, record_id, settlement_batch, partner
"""
_REVERSALS = """
    select *, record_label(record_id) as line, record_label(reversed_record_id) as undoes
    from gold.bank_reversals
    order by date, record_id
"""
_COMPOSITIONS = """
    select parts.*, matches.amount as matched, record_label(matches.record_id) as line
    from silver.compositions as parts
    left join gold.matches on method = 'composition' and basis = record_label(parts.record_id)
    where is_current
    order by parts.record_id
"""
# Asaas's statement repeats each payment, with its fee and its split, and the batch holds those.
_REPEATS = [
    *("payment_received", "payment_reversal", "payment_fee", "pix_transaction_credit_fee"),
    *("internal_transfer_debit", "internal_transfer_credit", "internal_transfer_reversal"),
]
BALANCE_FLOWS = f"""
    with keepers as (
        select provider, partner, currency from registry.openings where balance_cents is not null
        union
        select provider, partner, currency from gold.fact_reconciliation where via_balance <> 0
    ),
    sole_keepers as (
        select provider, currency, agreed(partner) as sole from keepers group by all
    ),
    flows as (
        select
            provider, partner, currency, due_date as day,
            if(kind = 'batch', -via_balance, 0) as batches, 0 as other,
            if(kind = 'payout', via_balance, 0) as payouts
        from gold.fact_reconciliation
        where via_balance <> 0
        union all
        select
            provider, coalesce(partner, sole), currency, event_date, 0,
            if(type = 'fee', -amount, amount), 0
        from silver.current_events as events
        join sole_keepers using (provider, currency)
        where is_counted and is_charge(type) and fee_basis is null
            and not (type = 'movement' and coalesce(
                kind in ('payout', 'payout_return', 'wallet_split')
                or (payment_id is not null and {among("kind", _REPEATS)}),
                false
            ))
            and not exists (
                select 1 from gold.fact_reconciliation as paid
                where paid.provider = events.provider and paid.currency = events.currency
                    and paid.settlement_batch = events.settlement_batch
                    and paid.partner = coalesce(events.partner, sole)
                    and (via_balance = 0 or starts_with(events.kind, 'diverted'))
                    and paid.kind = 'batch'
            )
    )
"""
_BALANCES = f"""
    {BALANCE_FLOWS},
    months as (
        select
            provider, partner, currency, cast(date_trunc('month', day) as date) as month,
            sum(batches) as batches, sum(other) as other_movements, sum(payouts) as payouts
        from keepers
        left join flows using (provider, partner, currency)
        group by all
    )
    select
        months.*, coalesce(batches + other_movements - payouts, 0) as change,
        to_money(balance_cents) + sum(change) over (
            partition by provider, partner, currency order by month
        ) as closing,
        closing - change as opening
    from months
    left join registry.openings using (provider, partner, currency)
    order by provider, partner, currency, month
"""


def _with_origin(query: str) -> Callable[[Request], Iterable[Row]]:
    return lambda request: sourced(request.published, query)


_BALANCE_COLUMNS = "provider partner currency month opening batches other_movements payouts closing"

REPORTS = {
    "unmatched": Listing(
        _with_origin(_UNMATCHED),
        """partner account date amount currency description reference reason suggested_batch
        source_file source_record_id line payer""",
        "line partner account date currency amount description reason suggested_batch",
        {"settlement": "date"},
    ),
    "matches": Listing(
        _with_origin(_MATCHES),
        """line account date line_amount description provider settlement_batch partner due_date
        currency amount method basis source_file source_record_id""",
        "line date description provider settlement_batch partner currency amount method",
        {"settlement": "date", "due": "due_date"},
    ),
    "reversals": Listing(
        _with_origin(_REVERSALS),
        """line partner account date currency amount description undoes method source_file
        source_record_id""",
        "line partner date currency amount description undoes method",
        {"settlement": "date"},
    ),
    "suggestions": Listing(
        lambda request: suggestions(request.published),
        """suggestion rank score lines account date description currency amount provider batches
        partner due_date owed reasons""",
        "suggestion rank lines date currency amount partner provider batches owed reasons",
        {"settlement": "date", "due": "due_date"},
    ),
    "compositions": Listing(
        _with_origin(_COMPOSITIONS),
        """account date line_amount reference provider settlement_batch partner currency amount
        line matched source_file source_record_id""",
        "account date line_amount settlement_batch currency amount line matched",
        {"settlement": "date"},
    ),
    "balances": Listing(
        lambda request: request.published.engine.rows(_BALANCES),
        _BALANCE_COLUMNS,
        _BALANCE_COLUMNS,
        {"settlement": "month"},
        is_monthly=True,
    ),
}
