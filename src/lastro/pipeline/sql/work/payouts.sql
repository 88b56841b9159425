-- One row is a payout to a bank, or to a lender, less what came back. One that names no partner
-- is that of the provider's only one.
create table work.payouts as
with netted as (
    select
        provider, currency, partner, settlement_batch,
        coalesce(settlement_batch, payout_id) as payout_id,
        starts_with(kind, 'diverted') as is_diverted,
        event_date,
        sum(amount) as amount
    from gold.payout_events
    group by all
    having sum(sign) <> 0
),

sole_partners as (
    select provider, agreed(partner) as partner
    from work.owed_rows
    where paid_by is null
    group by provider
)

select
    netted.provider, currency, coalesce(netted.partner, sole_partners.partner) as partner,
    payout_id, is_diverted,
    max(settlement_batch) as settlement_batch,
    min(event_date) as event_date,
    sum(amount) as amount
from netted
left join sole_partners on sole_partners.provider = netted.provider
where coalesce(netted.partner, sole_partners.partner) is not null
group by all;
