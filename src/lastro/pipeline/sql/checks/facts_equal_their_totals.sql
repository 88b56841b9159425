-- One row is a row of the reconciliation that is not the sum of its transfers.
with sides as (
    select provider, settlement_batch, partner, currency, sign as allocations, expected, provision
    from gold.fact_transfers
    union all
    select provider, settlement_batch, partner, currency, -allocations, -expected, -provision
    from gold.fact_reconciliation
)

select
    provider, settlement_batch, partner, currency,
    sum(allocations) as allocations_over,
    sum(expected) as expected_over,
    sum(provision) as provision_over
from sides
group by provider, settlement_batch, partner, currency
having sum(allocations) <> 0 or sum(expected) <> 0 or sum(provision) <> 0;
