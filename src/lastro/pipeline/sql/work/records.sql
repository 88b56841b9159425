-- One row is an event to judge in this run: a new one, or an earlier one of the same family.
create view work.records as
with records as (
    select * from work.typed_events
    union all
    select
        record_id, batch_id, family_of(payment_id, event_ref), provider, payment_id, installment, type,
        version, fingerprint,
        observed_at, event_ref, kind, recipient, contract_id, order_id, method, installments,
        -- An undoing was published in the row of its payment, which may change.
        if(is_undoing(fingerprint), cast(due_date as text), settlement_batch), currency, description,
        if(is_undoing(fingerprint), due_date, event_date), stated_sale_date,
        stated_contracting_date, due_date, amount, reported_fee,
        case when not is_sound(reason) then reason || ':' || detail end as problem
    from work.revisited
    where batch_id not in (select batch_id from work.loads where is_released)
)

select
    records.* replace (
        if(better_id is null, family, family_of(better_id, null)) as family,
        coalesce(better_id, records.payment_id) as payment_id,
        coalesce(first_ref, records.event_ref) as event_ref
    )
from records
left join (select distinct record_id, better_id, first_ref from work.renamed) using (record_id);
