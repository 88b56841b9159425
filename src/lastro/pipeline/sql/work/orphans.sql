-- One row is a reversal of a sale from before the workspace starts, with no settlement or capture
-- that it could take back. It finds its own contract, and is split on its own.
create table work.orphans as
with early_families as (
    select family
    from work.records
    join (select starts_on from registry.settings where starts_on is not null) on true
    where is_reversal(type)
),

events as (
    select
        records.record_id, provider, payment_id, installment, installments, type,
        coalesce(stated_sale_date, inherited_dates.sale_date, event_date) as sold_by
    from work.records
    left join work.contested on contested.record_id = records.record_id
    left join work.inherited_dates on inherited_dates.record_id = records.record_id
    where family in (select family from early_families)
        and problem is null and coalesce(standing, 'conflict') = 'conflict'
)

select record_id
from events as reversals
where is_reversal(type) and not exists (
    select 1 from events as originals
    where originals.provider = reversals.provider and originals.payment_id = reversals.payment_id
        and case originals.type
            when 'settlement' then originals.installment = reversals.installment
            when 'capture' then covers(originals.installment, originals.installments, reversals.installment)
        end
)
qualify min(sold_by) over (partition by provider, payment_id, installment)
    < (select starts_on from registry.settings);
