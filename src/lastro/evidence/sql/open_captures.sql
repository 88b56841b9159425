-- One row of found.open_captures is what is left of a capture that no settlement has followed.
-- The partners' parts of an instalment are one capture, except where the split is taken as reported.

-- A forecast may be dated on the day that it awaits, which shows nothing of how far the data goes.
create table found.horizons as
select
    provider,
    max(case
        when type = 'cancellation' then null
        when type = 'capture' and event_date >= due_date then sale_date
        else event_date
    end) as as_of
from silver.current_events
where is_counted
group by provider;

create table found.open_events as
select events.*, unsettled.captured is null or has_two_currencies as is_held
from found.sale_events as events
join (
    select * from found.instalments
    anti join (select * from found.payments where is_withdrawn) using (provider, payment_id)
    where is_captured and not is_settled and coalesce(captured > cancelled, true)
) as unsettled using (provider, payment_id, installment, is_left_behind)
where type in ('capture', 'cancellation');

create table found.open_captures as
with trusting as (
    select distinct provider, payment_id, installment, true as is_as_reported
    from found.open_events
    join registry.contract_versions using (contract_version_id)
    where is_as_reported and type = 'capture' and not is_held
),

summed as (
    select
        provider, payment_id, installment,
        case when is_as_reported then partner end as partner,
        min(record_id) filter (type = 'capture') as record_id,
        min(currency) as currency,
        min(coalesce(sale_date, event_date)) filter (type = 'capture') as sale_date,
        arg_min(due_date, (recipient, record_id)) filter (type = 'capture') as due_date,
        min(contract_version_id) filter (type = 'capture') as contract_version_id,
        min(method) as method,
        min(installments) as installments,
        sum(if(type = 'capture', amount, -amount)) as amount,
        -- What is reported for the whole says nothing of the fee on what a cancellation leaves.
        case when bool_and(type = 'capture') then sum(reported_fee) end as reported_fee,
        bool_or(is_held) as is_held,
        bool_or(is_left_behind and is_as_reported is null) as is_a_rest,
        count(distinct contract_version_id) filter (type = 'capture') > 1 as is_divided
    from found.open_events
    left join trusting using (provider, payment_id, installment)
    group by provider, payment_id, installment, case when is_as_reported then partner end
)

select
    * exclude (is_held, is_divided, is_a_rest) replace (case when not is_held then amount end as amount),
    case
        when is_held then 'the capture is in quarantine'
        when is_a_rest then 'its contract splits the whole instalment, and a part has settled'
        when is_divided then 'its parts are under different contracts'
    end as obstacle
from summed
where record_id is not null and (is_held or amount > 0)
union all by name
select
    provider, payment_id, record_id, currency, date as sale_date, later_instalments as amount,
    'one capture holds several instalments' as obstacle
from found.payments
where later_instalments > 0;
