-- One row is a currency in which the events, the reconciliation and the tax position disagree.
with events as (
    select
        currency,
        sum(signed_gross(type, amount)) as gross,
        sum(fee) as fees,
        sum(case when type = 'tax_withholding' then amount else 0 end) as tax_withheld
    from silver.event_totals
    where is_counted
    group by currency
),

sides as (
    select
        currency, -gross as gross, -fees as fees, fees + tax_withheld - gross as expected,
        -gross as taxed, -tax_withheld as withheld, 0 as provision
    from events
    union all
    select currency, gross, fees, expected, 0, 0, provision from gold.fact_reconciliation
    union all
    select currency, 0, 0, 0, gross, tax_withheld, -provision from gold.fact_tax_position
)

select
    currency,
    sum(gross) as gross_over,
    sum(fees) as fees_over,
    sum(expected) as expected_over,
    sum(taxed) as taxed_gross_over,
    sum(withheld) as withheld_over,
    sum(provision) as provision_over
from sides
group by currency
having sum(gross) <> 0 or sum(fees) <> 0 or sum(expected) <> 0
    or sum(taxed) <> 0 or sum(withheld) <> 0 or sum(provision) <> 0;
