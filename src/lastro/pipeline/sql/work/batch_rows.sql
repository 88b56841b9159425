-- One row is what a provider owes a partner for one settlement batch.
create table work.batch_rows as
select
    provider, settlement_batch, partner, currency,
    min(event_date) as first_event_date,
    max(event_date) as due_date,
    bool_or(settlement_batch = cast(event_date as text)) as is_named_by_date,
    sum(allocations) as allocations,
    sum(gross) as gross,
    sum(fees) as fees,
    sum(tax_withheld) as tax_withheld,
    sum(expected) as expected,
    sum(provision) as provision,
    row_number() over (order by provider, settlement_batch, partner, currency) as row_id
from gold.batch_totals
group by provider, settlement_batch, partner, currency;
