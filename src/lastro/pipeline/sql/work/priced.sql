-- One row is an event with its contract version, its fee, and what step 5 has against it.
-- Reversals get theirs from their settlement, in work.reversals.
create view work.priced as
with reference_dates as (
    select contract_id, min(reference_date) as reference_kind
    from registry.contract_versions
    where status = 'approved'
    group by contract_id
),

dated as (
    select
        standing.*,
        coalesce(stated_sale_date, inherited_dates.sale_date) as sale_date,
        coalesce(stated_contracting_date, inherited_dates.contracting_date) as contracting_date,
        standing = 'current' and not is_reversal(type) and type not in ('fee', 'adjustment')
            as needs_contract,
        reference_kind
    from work.standing
    left join work.inherited_dates on inherited_dates.record_id = standing.record_id
    left join reference_dates on reference_dates.contract_id = standing.contract_id
),

referenced as (
    select
        *,
        case
            when not needs_contract then null
            when reference_kind = 'sale' then sale_date
            when reference_kind = 'contracting' then contracting_date
            when reference_kind = 'event' then event_date
        end as reference_date
    from dated
),

terms as (
    select periods.*, currency, fee_rate_ppm, fee_fixed, refund_returns_fee
    from registry.periods
    left join registry.contract_versions as versions
        on versions.contract_version_id = periods.contract_version_id
)

select
    referenced.*,
    terms.contract_version_id,
    terms.refund_returns_fee,
    case
        when type <> 'settlement' then null
        when fee_rate_ppm is not null or fee_fixed is not null then 'contract'
        when reported_fee is not null then 'reported'
        else 'not_stated'
    end as fee_basis,
    case
        when type <> 'settlement' then 0
        when fee_rate_ppm is null and fee_fixed is null then coalesce(to_cents(reported_fee), 0)
        else at_rate(to_cents(amount), coalesce(fee_rate_ppm, 0)) + coalesce(to_cents(fee_fixed), 0)
    end as fee_cents,
    case
        when standing <> 'current' then null
        when needs_contract and reference_kind is null
            then 'no_contract:no version of the contract ' || referenced.contract_id || ' is approved'
        when needs_contract and referenced.reference_date is null
            then 'no_reference_date:the contract ' || referenced.contract_id || ' goes by '
                || reference_kind || '_date, which neither the event nor its capture gives'
        when needs_contract and terms.contract_id is null
            then 'no_contract:no approved version of ' || referenced.contract_id
                || ' is in force on ' || cast(referenced.reference_date as text)
        when needs_contract and terms.contract_version_id is null
            then 'overlapping_contract:several versions of ' || referenced.contract_id
                || ' are in force on ' || cast(referenced.reference_date as text)
        when terms.currency <> referenced.currency
            then 'currency_mismatch:the event is in ' || referenced.currency || ' and '
                || terms.contract_version_id || ' is in ' || terms.currency
        when referenced.partner is null then null
        when partners.partner is null
            then 'unknown_partner:' || referenced.partner || ' is not an approved partner'
        when type in ('settlement', 'tax_withholding') or is_reversal(type)
            then 'split_by_provider:the event is for one partner, and only whole instalments are split'
    end as contract_problem
from referenced
left join terms
    on terms.contract_id = referenced.contract_id
    and referenced.reference_date between terms.first_day and terms.last_day
left join registry.partners on partners.partner = referenced.partner;
