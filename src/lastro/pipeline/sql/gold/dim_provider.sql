-- One row is a provider that has a counted event.
create table gold.dim_provider (
    provider text,
    first_event_date date,
    last_event_date date
);

select provider, min(event_date) as first_event_date, max(event_date) as last_event_date
from silver.event_totals
where is_counted
group by provider;
