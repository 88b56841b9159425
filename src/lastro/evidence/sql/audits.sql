-- One row is money that a provider charged, split or kept otherwise than it should have.
-- An instalment of which a part is still awaited cannot be judged yet.
with events as not materialized (
    select * from silver.current_events
    where split_id is null
        or (provider, payment_id, installment)
            not in (select (provider, payment_id, installment) from found.left_behind)
),

-- A provider may give a reversal no fee, and return the fee in an event of its own.
returned_apart as (
    select provider, payment_id from events
    where is_counted and type = 'fee' and amount < 0 and payment_id is not null
),

fees as (
    select
        provider, payment_id, installment, currency, min(type) as type,
        min(record_id) as record_id, agreed(partner) as partner,
        agreed(settlement_batch) as settlement_batch, min(event_date) as date,
        min(sale_date) as sale_date, min(contract_version_id) as version,
        sum(fee) as expected, sum(reported_fee) as reported,
        count(reported_fee) = count(*) as is_all_reported
    from events
    where is_counted and (fee_basis = 'contract' or (is_reversal(type) and fee_basis is null))
        and (split_id is not null or reported_fee <> fee)
    group by provider, payment_id, installment, currency, coalesce(split_id, record_id)
),

wrong_fees as (
    select
        * exclude (type, version, is_all_reported),
        if(reported > expected, 'fee_above_contract', 'fee_below_contract') as audit,
        case type
            when 'settlement' then 'the fee reported, against that of ' || version
            else 'the fee reported on a ' || type || ', against that of ' || version
        end as detail
    from fees
    -- A part that reports no fee may have borne what seems to be lacking.
    where abs(reported - expected) > found.tolerance() and (reported > expected or is_all_reported)
        and (type = 'settlement' or reported <> 0 or (provider, payment_id)
            not in (select (provider, payment_id) from returned_apart))
),

split_events as materialized (
    select
        record_id, split_id, provider, payment_id, installment, type, partner, currency,
        settlement_batch, event_date, sale_date, contract_version_id, amount, fee, reported_fee
    from events
    where is_counted and split_id is not null
),

splits as (
    select
        split_id, min(provider) as provider, min(payment_id) as payment_id,
        min(installment) as installment, min(type) as type, min(currency) as currency,
        min(contract_version_id) as contract_version_id,
        min(sale_date) as sale_date,
        case when min(type) = 'settlement' then sum(reported_fee) - sum(fee) end as excess_fee
    from split_events
    group by split_id
),

sides as (
    select
        split_id, partner, record_id, settlement_batch, event_date,
        if(type = 'tax_withholding', amount, signed_gross(type, amount)) as reported,
        coalesce(reported_fee, 0) as reported_fee, 0 as expected, 0 as fee
    from split_events
    union all
    select
        split_id, partner, record_id, settlement_batch, event_date, 0, 0, gross + tax_withheld, fee
    from found.allocations
    where split_id is not null
),

shares as (
    select
        split_id, partner, min(record_id) as record_id, min(settlement_batch) as settlement_batch,
        min(event_date) as date, sum(reported) as reported_gross, sum(expected) as expected_gross,
        sum(reported - reported_fee) as reported_net, sum(expected - fee) as expected_net
    from sides
    group by split_id, partner
    having reported_gross <> expected_gross or reported_net <> expected_net
),

compared as (
    select
        shares.*, splits.* exclude (split_id),
        abs(reported_gross - expected_gross) > found.tolerance() as gross_differs,
        -- A partner may have borne any part of a fee above the contract's, which has its own audit.
        reported_net - expected_net not between
            least(-excess_fee, 0) - found.tolerance() and greatest(-excess_fee, 0) + found.tolerance()
            as net_differs,
        excess_fee is not null and (split_base = 'net' or not gross_differs) as goes_by_net
    from shares
    join splits using (split_id)
    join registry.contract_versions using (contract_version_id)
    where not is_as_reported
),

wrong_splits as (
    select
        'wrong_split' as audit, record_id, provider, payment_id, installment, partner,
        settlement_batch, date, sale_date, currency,
        if(goes_by_net, expected_net, expected_gross) as expected,
        if(goes_by_net, reported_net, reported_gross) as reported,
        'the part of a ' || type || if(goes_by_net, ' after fees', '') || ', against that of '
            || contract_version_id as detail
    from compared
    where case
        when excess_fee is null then gross_differs
        when goes_by_net then net_differs and (gross_differs or excess_fee = 0)
        else reported_net <> expected_net
    end
),

overdue as (
    select
        'overdue_capture' as audit, record_id, provider, payment_id, installment, partner,
        due_date as date, sale_date, currency, amount as expected, amount,
        'not settled by ' || last_day || ', and the provider''s data reaches ' || as_of as detail
    from found.open_captures
    join found.horizons using (provider)
    join found.deadlines using (due_date)
    where as_of > last_day
)

select audits.*, coalesce(batches.due_date, date) as due_date, coalesce(sale_date, date) as competence
from (
    select *, abs(reported - expected) as amount from wrong_fees
    union all by name
    select *, abs(reported - expected) as amount from wrong_splits
    union all by name
    select * from overdue
) as audits
left join (
    select provider, settlement_batch, currency, max(due_date) as due_date
    from gold.fact_reconciliation
    group by all
) as batches using (provider, settlement_batch, currency)
order by audit, date, provider, payment_id, installment, partner, record_id
