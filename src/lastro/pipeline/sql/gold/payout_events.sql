-- One row is money that left a provider's balance for a bank or a lender, or came back. With sign
-- -1 and its amount negated, it is the retraction of an earlier row.
create table gold.payout_events (
    record_id bigint,
    provider text,
    payout_id text,
    kind text,  -- payout, payout_return, diverted or diverted_return
    partner text,
    settlement_batch text,  -- null if it names none
    event_date date,
    currency text,
    amount decimal(18,2),  -- positive on its way out
    revision int,
    sign int
);

select
    record_id, provider, coalesce(payment_id, event_ref, settlement_batch) as payout_id, kind,
    partner, nullif(settlement_batch, cast(event_date as text)) as settlement_batch, event_date,
    currency, -amount as amount, revision, sign
from changes.events
where type = 'movement' and is_counted
    and kind in ('payout', 'payout_return', 'diverted', 'diverted_return');
