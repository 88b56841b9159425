-- One row of found.instalments is an instalment of a sale, or the parts that its settlement left
-- behind. One of found.payments is a payment.

-- Unlike `sum`, this is unknown if any part is.
create macro found.total_of(value) as case when count(value) = count(*) then sum(value) end;

-- Unlike `greatest` and `least`, these keep an unknown.
create macro found.not_negative(value) as case when value < 0 then 0 else value end;
create macro found.smaller(one, other) as case when one <= other then one when other < one then other end;

-- A quarantined sale exists, though its amount is in doubt, unless a counted event took its place.
create table found.held_sales as
with rejected as (
    select * from silver.current_events
    where verdict = 'rejected' and type in ('capture', 'settlement')
        and provider is not null and payment_id is not null
)
select rejected.*
from rejected
anti join (
    select * from silver.current_events
    where is_counted and payment_id in (select payment_id from rejected)
) as counted
    on counted.provider = rejected.provider
    and counted.payment_id = rejected.payment_id
    and counted.type = rejected.type
    and counted.installment = coalesce(rejected.installment, counted.installment)
    and counted.recipient is not distinct from rejected.recipient;

-- A provider announces a reversal as a forecast, and then makes it under the same reference.
create table found.fulfilled_forecasts as
select record_id
from silver.current_events as forecasts
semi join (select * from silver.current_events where is_counted and is_reversal(type)) as reversals
    on reversals.provider = forecasts.provider
    and reversals.payment_id = forecasts.payment_id
    and reversals.installment = forecasts.installment
    and reversals.event_ref = forecasts.event_ref
    and coalesce(reversals.recipient = forecasts.recipient, true)
where type in ('capture', 'cancellation');

-- A bill that the customer has not paid is no payment, and the provider owes nothing for it.
create view found.standing_sales as
select * from silver.current_events
anti join found.fulfilled_forecasts using (record_id)
where is_counted and (type in ('capture', 'cancellation', 'settlement') or is_reversal(type))
    and not (type in ('capture', 'cancellation') and kind is not distinct from 'unpaid')
union all
select * from found.held_sales;

-- One partner's part may settle, as when it is anticipated, while the others are still awaited.
create table found.left_behind as
with by_partner as materialized (
    select record_id, provider, payment_id, installment, type, coalesce(partner, recipient) as owner
    from found.standing_sales
    where recipient is not null
),
settled as (select * from by_partner where type = 'settlement')
select record_id, provider, payment_id, installment
from by_partner
semi join settled using (provider, payment_id, installment)
anti join settled using (provider, payment_id, installment, owner)
where type in ('capture', 'cancellation');

-- A cancellation for after the settlement announces a refund or a chargeback.
create table found.announced_reversals as
select record_id
from found.standing_sales as forecasts
semi join (select * from found.standing_sales where type = 'settlement') as settlements
    on settlements.provider = forecasts.provider
    and settlements.payment_id = forecasts.payment_id
    and settlements.installment = forecasts.installment
    and settlements.recipient is not distinct from forecasts.recipient
    and settlements.event_date < forecasts.event_date
where type = 'cancellation' and event_ref is not null;

create view found.sale_events as
select
    * replace (if(record_id in (from found.announced_reversals), 'refund', type) as type),
    record_id in (select record_id from found.left_behind) as is_left_behind
from found.standing_sales;

create table found.instalments as
with summed as (
    select
        provider, payment_id, installment, is_left_behind,
        min(record_id) as record_id,
        min(currency) as currency,
        min(currency) <> max(currency) as has_two_currencies,
        min(order_id) as first_order,
        max(order_id) as last_order,
        max(installments) as installments,
        min(coalesce(sale_date, event_date)) as date,
        bool_or(type = 'capture') as is_captured,
        bool_or(type = 'settlement') as is_settled,
        bool_or(type = 'capture' and not is_counted) as has_held_capture,
        bool_or(type = 'settlement' and not is_counted) as has_held_settlement,
        sum(case when type = 'capture' and is_counted then amount end) as captured,
        sum(case when type = 'settlement' and is_counted then amount end) as settled,
        sum(case when type = 'cancellation' then amount else 0 end) as cancelled,
        -sum(case when is_reversal(type) then signed_gross(type, amount) else 0 end) as refunded
    from found.sale_events
    group by provider, payment_id, installment, is_left_behind
)
select
    * exclude (has_held_capture, has_held_settlement) replace (
        case when not has_held_capture then captured end as captured
    ),
    -- A settlement takes the place of its capture, and of whatever cancelled that.
    case
        when has_two_currencies then null
        when settled is not null then case when not has_held_settlement then settled end
        when is_captured then case when not has_held_capture then captured end
        when not is_settled then 0
    end as charged,
    case when settled is null and is_captured then cancelled else 0 end as withdrawn
from summed;

create table found.payments as
with summed as (
    select
        provider, payment_id,
        min(record_id) as record_id,
        min(currency) as currency,
        min(first_order) as first_order,
        max(last_order) as last_order,
        min(date) as date,
        case when min(currency) = max(currency) then found.total_of(charged) end as charged,
        sum(refunded) as refunded,
        sum(cancelled) as cancelled,
        sum(captured) as captured,
        sum(settled) as settled,
        -- One cancellation may be for all the instalments.
        least(sum(withdrawn), sum(case when settled is null then coalesce(captured, 0) else 0 end))
            as withdrawn,
        sum(withdrawn) > 0 and sum(withdrawn) >= sum(case when settled is null then captured end)
            as is_withdrawn,
        -- So may one capture: then it is the only one, and far above the first settlement.
        max(case when is_captured then installment end) = 1
            and greatest(max(installments), max(installment)) > 1
            and bool_or(captured > 0 and 2 * captured >= 3 * settled) as is_captured_whole
    from found.instalments
    group by provider, payment_id
    having bool_or(is_captured or is_settled)
),
completed as (
    select
        *,
        case when is_captured_whole then greatest(captured - cancelled - settled, 0) else 0 end
            as later_instalments
    from summed
)
select
    record_id, provider, payment_id, currency, first_order, last_order, date, refunded,
    later_instalments,
    coalesce(is_withdrawn, false) as is_withdrawn,
    charged + later_instalments as charged,
    found.not_negative(charged + later_instalments - withdrawn - refunded) as amount
from completed;
