-- One row is a refund, a chargeback or its reversal, beside the settlement that it takes back.
create table work.reversal_steps as
with families as (
    select * from work.priced where has_reversals and standing = 'current' and contract_problem is null
),

originals as (
    select
        provider, payment_id, installment,
        count(*) as settlements,
        min(record_id) as original_id,
        min(currency) as original_currency,
        min(contract_version_id) as contract_version_id,
        min(reference_date) as reference_date,
        min(sale_date) as sale_date,
        min(to_cents(amount)) as original_cents,
        min(case when refund_returns_fee then fee_cents else 0 end) as returnable_fee_cents
    from families
    where type = 'settlement'
    group by provider, payment_id, installment
),

paired as (
    select
        record_id, type, event_date, event_ref, original_id, original_cents, returnable_fee_cents,
        originals.contract_version_id, originals.reference_date, originals.sale_date,
        to_cents(amount) * case when type = 'chargeback_reversal' then -1 else 1 end as step_cents,
        case
            when settlements is null
                then 'original_missing:no settlement of this instalment is counted'
            when settlements > 1
                then 'ambiguous_original:this instalment has several counted settlements'
            when currency <> original_currency
                then 'currency_mismatch:the event is in ' || currency
                    || ' and its settlement is in ' || original_currency
        end as problem
    from families as reversals
    left join originals
        on originals.provider = reversals.provider
        and originals.payment_id = reversals.payment_id
        and originals.installment = reversals.installment
    where is_reversal(type)
)

select
    *,
    case when type = 'refund' then 0 else step_cents end as chargeback_cents,
    row_number() over (
        partition by original_id, problem order by event_date, type, event_ref nulls first, record_id
    ) as turn
from paired;
