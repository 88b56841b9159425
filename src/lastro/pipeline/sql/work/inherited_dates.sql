-- One row is an event that lacks a date which others of its payment give. They must agree on it.
create table work.inherited_dates as
with captures as (
    select * from work.standing where type = 'capture' and standing = 'current'
),

-- A forecast with a reference announces a reversal, perhaps of a sale whose capture was never seen.
deductions as (
    select family from work.records
    where type in ('tax_withholding', 'fee')
        or (type in ('capture', 'cancellation') and event_ref is not null)
),

instalment_captures as (
    select
        provider, payment_id, installment,
        agreed(stated_sale_date) as sale_date,
        agreed(stated_contracting_date) as contracting_date
    from captures
    group by provider, payment_id, installment
),

payment_captures as (
    select
        provider, payment_id,
        agreed(stated_sale_date) as sale_date,
        agreed(stated_contracting_date) as contracting_date
    from captures
    group by provider, payment_id
),

settlements as (
    select
        provider, payment_id, installment,
        agreed(stated_sale_date) as sale_date,
        agreed(stated_contracting_date) as contracting_date
    from work.standing
    where type = 'settlement' and standing = 'current'
        and family in (select family from deductions)
    group by provider, payment_id, installment
),

heirs as (
    select *
    from work.records
    where family in (select family from captures union all select family from deductions)
        and (stated_sale_date is null or stated_contracting_date is null)
)

select
    heirs.record_id,
    coalesce(settlements.sale_date, same.sale_date, any_one.sale_date) as sale_date,
    coalesce(settlements.contracting_date, same.contracting_date, any_one.contracting_date)
        as contracting_date
from heirs
left join settlements
    on (
        heirs.type in ('tax_withholding', 'fee')
        or (heirs.type in ('capture', 'cancellation') and heirs.event_ref is not null)
    )
    and settlements.provider = heirs.provider
    and settlements.payment_id = heirs.payment_id
    and settlements.installment = heirs.installment
left join instalment_captures as same
    on same.provider = heirs.provider
    and same.payment_id = heirs.payment_id
    and same.installment = heirs.installment
left join payment_captures as any_one
    on any_one.provider = heirs.provider and any_one.payment_id = heirs.payment_id;
