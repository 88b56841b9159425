-- One row is what a provider charged in a month for one method of payment. The month is null for
-- what lacks the date that is asked for.
with events as (
    select * from silver.current_events
    left join found.fee_classes on wording_id = found.wording_id(provider, type, kind, description)
    where is_counted and (
        type in ('settlement', 'fee') or (is_reversal(type) and reported_fee <> 0)
        or (type = 'adjustment' and fee_class <> 'not_a_fee')
    )
),

-- A charge on a payment goes with that payment's method and sale.
payments as (
    select provider, payment_id, agreed(lower(method)) as method, agreed(sale_date) as sale_date
    from silver.current_events
    where is_counted and type in ('settlement', 'capture')
        and payment_id in (select payment_id from events where type <> 'settlement')
    group by provider, payment_id
),

named as (
    select
        events.* replace (coalesce(lower(events.method), payments.method) as method),
        case $by
            when 'settlement' then event_date
            when 'sale' then coalesce(events.sale_date, payments.sale_date)
            else coalesce(events.sale_date, payments.sale_date, event_date)
        end as day
    from events
    left join payments using (provider, payment_id)
),

-- The parts of a provider's split are one settlement, with one fee. An anticipation pays them on
-- different days, so they are put together before any day is left out.
settlements as (
    select
        provider, currency, min(day) as day, min(method) as method, sum(amount) as gross,
        sum(case when fee_basis = 'contract' then fee end) as contracted,
        sum(reported_fee) as reported,
        count(reported_fee) = count(*) as is_all_reported
    from named
    where type = 'settlement' and split_id is not null
    group by provider, currency, split_id
    union all
    select
        provider, currency, day, method, amount, case when fee_basis = 'contract' then fee end,
        reported_fee, true
    from named
    where type = 'settlement' and split_id is null
),

parts as (
    select *, reported >= contracted or (is_all_reported and reported < contracted) as is_compared
    from settlements
    union all by name
    select
        provider, currency, day, method,
        case type when 'fee' then amount when 'adjustment' then -amount else reported_fee end
            as charge,
        coalesce(
            fee_class = 'anticipation',
            type = 'fee' and regexp_matches(coalesce(kind, ''), '(?i)ant[ie]cipa')
        ) as is_anticipation
    from named
    where type <> 'settlement'
)

select
    provider, cast(date_trunc('month', day) as date) as month, method, currency,
    month is null as is_undated,
    count(gross) as settlements,
    coalesce(sum(gross), 0) as gross,
    sum(contracted) as contracted_fee,
    sum(reported) as reported_fee,
    -- The two are apart, so that a fee below the contract hides none above it. A part that reports
    -- no fee may have borne what seems to be lacking.
    sum(greatest(reported - contracted, 0)) filter (is_compared) as above_contract,
    sum(greatest(contracted - reported, 0)) filter (is_compared) as below_contract,
    sum(if(is_anticipation, charge, 0)) as anticipation,
    sum(if(not is_anticipation, charge, 0)) as other_fees,
    count(gross) - count(contracted) as without_contracted_fee,
    count(gross) - count(reported) as without_reported_fee
from parts
where (day between $first and $last) is not false
group by provider, month, method, currency
order by provider, month, method, currency
