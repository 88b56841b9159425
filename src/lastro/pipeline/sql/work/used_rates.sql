-- One row is a partner's rate among those that a changed event holds. A retraction holds the old.
create table work.used_rates as
with held as (
    select distinct tax_rates from changes.events where tax_rates is not null
)

select tax_rates, rate.partner, rate.ppm as tax_rate_ppm
from (select tax_rates, unnest(rates_in(tax_rates)) as rate from held);
