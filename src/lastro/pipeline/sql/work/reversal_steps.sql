-- One row is a refund, a chargeback or its reversal, beside the settlement that it takes back.
create table work.reversal_steps as
with movements as (
    select * from work.grouped where record_id = group_id and problem is null
),

originals as (
    select
        provider, payment_id, installment, owner,
        count(*) as settlements,
        min(record_id) as original_id,
        min(currency) as original_currency,
        min(contract_version_id) as contract_version_id,
        min(reference_date) as reference_date,
        min(sale_date) as sale_date,
        min(group_cents) as original_cents,
        min(group_fee_cents) as original_fee_cents,
        bool_or(refund_returns_fee) as refund_returns_fee,
        bool_or(is_as_reported) as is_as_reported,
        -- A provider may charge one liable partner for all, so the limit is the whole instalment.
        min(min(record_id)) over instalment as whole_id,
        cast(sum(sum(group_cents)) over instalment as bigint) as whole_cents
    from movements
    where type = 'settlement'
    group by provider, payment_id, installment, owner
    window instalment as (partition by provider, payment_id, installment, owner is null, min(currency))
),

paired as (
    select
        group_id, type, group_date, event_ref, group_reported_cents, original_id, original_cents,
        original_fee_cents, originals.contract_version_id, originals.reference_date,
        originals.sale_date, originals.refund_returns_fee, originals.is_as_reported,
        whole_id, whole_cents, reversals.owner,
        -signed_gross(type, group_cents) as step_cents,
        case
            when settlements is null
                then 'original_missing:no settlement of this instalment is counted'
                    || coalesce(' for ' || reversals.owner, '')
            when settlements > 1
                then 'ambiguous_original:this instalment has several counted settlements'
            when currency <> original_currency
                then 'currency_mismatch:the event is in ' || currency
                    || ' and its settlement is in ' || original_currency
        end as problem
    from movements as reversals
    left join originals
        on originals.provider = reversals.provider
        and originals.payment_id = reversals.payment_id
        and originals.installment = reversals.installment
        and originals.owner is not distinct from reversals.owner
    where is_reversal(type)
)

select
    *,
    case when type = 'refund' then 0 else step_cents end as chargeback_cents,
    row_number() over (
        partition by whole_id, problem
        order by group_date, type, event_ref nulls first, step_cents, owner, group_id
    ) as turn
from paired;
