-- One row is an event whose partners' parts do not add up to it.
with sides as (
    select record_id, revision, sign, gross, fee, tax_withheld from changes.allocations
    union all
    select
        record_id, revision, sign,
        case
            when type in ('settlement', 'chargeback_reversal') then -amount
            when type in ('refund', 'chargeback') then amount
            else 0
        end,
        -fee,
        case when type = 'tax_withholding' then -amount else 0 end
    from changes.events
    where is_counted
)

select record_id, sum(gross) as gross_over, sum(fee) as fee_over, sum(tax_withheld) as tax_over
from sides
group by record_id, revision, sign
having sum(gross) <> 0 or sum(fee) <> 0 or sum(tax_withheld) <> 0;
