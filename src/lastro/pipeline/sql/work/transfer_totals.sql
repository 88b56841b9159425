-- One row sums this run's transfers, at the finest grain that any total needs.
create table work.transfer_totals as
select
    provider, settlement_batch, partner, currency, event_date,
    cast(date_trunc('month', coalesce(sale_date, event_date)) as date) as competence,
    sum(sign) as allocations,
    sum(gross) as gross,
    sum(fee) as fees,
    sum(tax_withheld) as tax_withheld,
    sum(expected) as expected,
    sum(provision) as provision
from changes.fact_transfers
group by provider, settlement_batch, partner, currency, event_date, competence;
