-- One row is a partner's tax in one competence month: that of the sale, else of the event.
create table gold.fact_tax_position (
    partner text,
    competence date,  -- the first day of the month
    currency text,
    allocations bigint,
    gross decimal(18,2),
    provision decimal(18,2),
    tax_withheld decimal(18,2),
    tax_offset decimal(18,2)  -- the part of the provision that was already withheld
);

with parts as (
    select partner, competence, currency, allocations, gross, provision, tax_withheld
    from previous.fact_tax_position
    union all
    select partner, competence, currency, allocations, gross, provision, tax_withheld
    from work.transfer_totals
)

select
    partner, competence, currency,
    sum(allocations) as allocations,
    sum(gross) as gross,
    sum(provision) as provision,
    sum(tax_withheld) as tax_withheld,
    -- A month of refunds alone has a negative provision, and nothing to offset.
    greatest(least(sum(tax_withheld), sum(provision)), 0) as tax_offset
from parts
group by partner, competence, currency
having sum(allocations) <> 0;
