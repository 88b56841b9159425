-- One row is what a partner awaits from a provider on a day. What is unknown has rows of its own.
with own_days as (
    select forecasts.record_id, events.partner, max(events.due_date) as due_date
    from found.open_events as events
    join found.open_captures as forecasts using (provider, payment_id, installment)
    where type = 'capture' and events.partner is not null
    group by forecasts.record_id, events.partner
),

parts as (
    select
        forecasts.provider, shares.partner, forecasts.currency, shares.gross,
        coalesce(own_days.due_date, forecasts.due_date) as due_date,
        case when knows_fee then shares.fee end as fee,
        case when knows_fee then shares.expected end as expected,
        case when not knows_fee then 'neither the contract nor the capture states a fee' end as detail
    from forecast.allocations as shares
    join found.forecasts using (record_id)
    left join own_days on own_days.record_id = shares.record_id and own_days.partner = shares.partner
    union all by name
    select provider, currency, amount as gross, due_date, obstacle as detail
    from found.forecasts
    where obstacle is not null
),

summed as (
    select
        due_date, partner, provider, currency, detail, count(*) as captures,
        found.total_of(gross) as gross, sum(fee) as fee, sum(expected) as expected
    from parts
    group by due_date, partner, provider, currency, detail
)

select summed.*, as_of, as_of > last_day as overdue
from summed
left join found.horizons using (provider)
left join found.deadlines using (due_date)
order by due_date, partner, provider, currency, detail
