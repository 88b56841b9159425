-- One row is the first fee of a version that fits a method and a number of instalments.
create table work.fitting_fees as
with sales as (
    select distinct method, installments
    from work.records
    where method is not null or installments is not null
)

select contract_version_id, sales.method, installments, rate_ppm, fixed_cents
from sales
join registry.fee_terms as terms
    on (terms.method is null or terms.method = lower(sales.method))
    and (most_installments is null or installments between fewest_installments and most_installments)
qualify position = min(position) over (partition by contract_version_id, sales.method, installments);
