-- One row is an event in quarantine that may move money, of a batch or a day in work.asked, with
-- the terms that it would most likely be split by.
with held as materialized (
    select *
    from silver.current_events
    where verdict = 'rejected'
        and coalesce(type not in ('capture', 'cancellation', 'movement'), true)
        and (
            settlement_batch in (select settlement_batch from work.asked)
            or event_date in (select day from work.asked)
        )
        and record_id in (select record_id from gold.findings)
),

counted as materialized (
    select *
    from silver.current_events
    where is_counted
        and coalesce(payment_id, event_ref) in (select coalesce(payment_id, event_ref) from held)
),

-- A file that is sent again repeats what already counts, which is then no money more.
repeated as (
    select held.record_id, max(counted.amount) as counted_amount, max(counted.reported_fee) as counted_fee
    from held
    join counted using (provider, settlement_batch, installment, type)
    where held.payment_id is not distinct from counted.payment_id
        and held.event_ref is not distinct from counted.event_ref
        and held.recipient is not distinct from counted.recipient
        and key_kind(type, held.kind) is not distinct from key_kind(type, counted.kind)
    group by held.record_id
),

of_payments as (
    select provider, payment_id, agreed(contract_version_id) as of_payment
    from counted
    group by all
),

-- The contract that it names may start a day late.
nearest as (
    select
        record_id,
        arg_min(periods.contract_version_id, greatest(
            first_day - coalesce(reference_date, sale_date, event_date),
            coalesce(reference_date, sale_date, event_date) - last_day
        )) as of_contract
    from held
    join registry.periods using (contract_id)
    group by record_id
),

termed as (
    select
        held.* replace (coalesce(contract_version_id, of_payment, of_contract) as contract_version_id),
        counted_amount, counted_fee
    from held
    left join repeated using (record_id)
    left join of_payments using (provider, payment_id)
    left join nearest using (record_id)
),

fitting_fees as (
    select record_id, rate_ppm, fixed_cents, true as has_own_fee
    from termed
    join registry.fee_terms as terms using (contract_version_id)
    where (terms.method is null or terms.method = lower(termed.method))
        and (most_installments is null or installments between fewest_installments and most_installments)
    qualify position = min(position) over (partition by record_id)
)

select
    record_id, record_label(record_id) as case_id, reason, provider, settlement_batch,
    termed.currency, event_date, type, partner, recipient, coalesce(payment_id, event_ref) as payment,
    -- Copies and rivals share it. Those with no id are told apart as twins in a statement are.
    concat_ws(
        chr(31), provider, payment_id, installment, type, event_ref, recipient, key_kind(type, kind),
        if(payment is null, amount || ':' || row_number() over (
            partition by batch_id, settlement_batch, payment, type, recipient, amount order by record_id
        ), null)
    ) as event,
    case
        -- It may be here for the minus sign that its type implies.
        when type in ('refund', 'chargeback', 'tax_withholding') and reason = 'invalid_amount'
            then abs(to_cents(amount))
        when is_event_type(type) then to_cents(amount)
    end as cents,
    to_cents(reported_fee) as fee_cents,
    to_cents(counted_amount) as counted_cents, to_cents(counted_fee) as counted_fee_cents,
    if(is_as_reported or termed.currency <> versions.currency, null, contract_version_id) as version,
    coalesce(if(has_own_fee, rate_ppm, fee_rate_ppm), 0) as rate_ppm,
    coalesce(if(has_own_fee, fitting_fees.fixed_cents, fee_fixed_cents), 0) as fixed_fee_cents,
    versions.fixed_cents, split_base = 'net' as splits_net, refund_returns_fee,
    has_chargeback_bearers
from termed
left join registry.contract_versions as versions using (contract_version_id)
left join fitting_fees using (record_id)
where not coalesce(amount = counted_amount and reported_fee is not distinct from counted_fee, false)
order by record_id
