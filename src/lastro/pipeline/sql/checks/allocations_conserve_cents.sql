-- One row is an event, or a regrouped split, whose partners' parts do not add up to it.
with sides as (
    select record_id, split_id, gross, fee, tax_withheld from changes.allocations
    union all
    select
        record_id, split_id, -signed_gross(type, amount), -fee,
        case when type = 'tax_withholding' then -amount else 0 end
    from changes.events
    where is_counted
)

select
    coalesce(split_id, record_id) as record_id,
    sum(gross) as gross_over,
    sum(fee) as fee_over,
    sum(tax_withheld) as tax_over
from sides
group by coalesce(split_id, record_id)
having sum(gross) <> 0 or sum(fee) <> 0 or sum(tax_withheld) <> 0;
