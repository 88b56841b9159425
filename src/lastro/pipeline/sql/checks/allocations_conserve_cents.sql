-- One row is an event, or a regrouped split, whose partners' parts do not add up to it.
with sides as not materialized (
    select coalesce(split_id, record_id) as record_id, gross, fee, tax_withheld
    from changes.allocations
    union all
    select
        coalesce(split_id, record_id), -signed_gross(type, amount), -fee,
        case when type = 'tax_withholding' then -amount else 0 end
    from changes.events
    where is_counted
),

-- Summing by bucket first is five times faster. Two faults could hide each other only by being
-- exact opposites in the same one of 8,191 buckets.
uneven_buckets as (
    select record_id % 8191 as bucket
    from sides
    group by record_id % 8191
    having sum(gross) <> 0 or sum(fee) <> 0 or sum(tax_withheld) <> 0
)

select record_id, sum(gross) as gross_over, sum(fee) as fee_over, sum(tax_withheld) as tax_over
from sides
where record_id % 8191 in (select bucket from uneven_buckets)
group by record_id
having sum(gross) <> 0 or sum(fee) <> 0 or sum(tax_withheld) <> 0;
