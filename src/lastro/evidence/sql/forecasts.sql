-- One row is an open capture as the settlement that it awaits, or why that cannot be told.
create table found.forecasts as
with dated as (
    select
        captures.* exclude (contract_version_id),
        -- A contract that goes by the event's date will go by the day of the settlement.
        case
            when versions.reference_date = 'event' then periods.contract_version_id
            else captures.contract_version_id
        end as contract_version_id
    from found.open_captures as captures
    left join registry.contract_versions as versions using (contract_version_id)
    left join registry.periods
        on periods.contract_id = versions.contract_id
        and due_date between first_day and last_day
),

fitting_fees as (
    select sales.*, rate_ppm, fixed_cents, true as has_own_fee
    from (select distinct contract_version_id, method, installments from dated) as sales
    join registry.fee_terms as terms
        on terms.contract_version_id = sales.contract_version_id
        and (terms.method is null or terms.method = lower(sales.method))
        and (most_installments is null or installments between fewest_installments and most_installments)
    qualify position = min(position)
        over (partition by sales.contract_version_id, sales.method, installments)
),

terms as (
    select
        dated.*, versions.fixed_cents, is_as_reported, split_base = 'net' as splits_net,
        if(has_own_fee, fees.rate_ppm, fee_rate_ppm) as rate_ppm,
        if(has_own_fee, fees.fixed_cents, fee_fixed_cents) as flat_cents
    from dated
    left join registry.contract_versions as versions using (contract_version_id)
    left join fitting_fees as fees
        on fees.contract_version_id = dated.contract_version_id
        and fees.method is not distinct from dated.method
        and fees.installments is not distinct from dated.installments
),

charged as (
    select
        *,
        fee_on(to_cents(amount), rate_ppm, flat_cents, to_cents(reported_fee)) as fee_cents,
        coalesce(rate_ppm, flat_cents, reported_fee) is not null as knows_fee
    from terms
)

select
    record_id, provider, partner, currency, due_date, amount, contract_version_id, knows_fee,
    to_money(fee_cents) as fee,
    coalesce(obstacle, case
        when contract_version_id is null then 'no one version of its contract is in force on its due date'
        when is_as_reported and partner is null then 'the provider has not said whose it is'
        when splits_net and not knows_fee then 'its contract splits the net, and the fee is not known yet'
        else detail_of(too_small(to_cents(amount), fixed_cents, splits_net, fee_cents))
    end) as obstacle
from charged;

-- What the pipeline's allocation reads.
create view forecast.events as
select
    events.* replace (
        'settlement' as type, forecasts.amount as amount, forecasts.fee as fee,
        forecasts.partner as partner, forecasts.contract_version_id as contract_version_id
    )
from silver.current_events as events
join found.forecasts using (record_id)
where obstacle is null;
