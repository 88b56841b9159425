-- One row sums a partner's transfers in one settlement batch on one day.
create table gold.batch_totals (
    provider text,
    settlement_batch text,
    partner text,
    currency text,
    event_date date,
    allocations bigint,
    gross decimal(18,2),
    fees decimal(18,2),
    tax_withheld decimal(18,2),
    expected decimal(18,2),
    provision decimal(18,2)
);

with parts as (
    select * from previous.batch_totals
    union all
    select
        provider, settlement_batch, partner, currency, event_date,
        allocations, gross, fees, tax_withheld, expected, provision
    from work.transfer_totals
)

select
    provider, settlement_batch, partner, currency, event_date,
    sum(allocations) as allocations,
    sum(gross) as gross,
    sum(fees) as fees,
    sum(tax_withheld) as tax_withheld,
    sum(expected) as expected,
    sum(provision) as provision
from parts
group by provider, settlement_batch, partner, currency, event_date
having sum(allocations) <> 0;
