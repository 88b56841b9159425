-- One row is what its group and its original decide for an event of work.grouped.
create table work.outcomes as
with members as (
    select
        grouped.record_id, grouped.group_id, type, partner, is_ahead, group_cents, original_id,
        original_cents, original_fee_cents, before_cents, charged_back_before_cents, is_fee_reported,
        recipient is not null and owner is null as is_regrouped,
        row_number() over (partition by grouped.group_id, partner order by is_side, recipient, event_ref)
            as turn,
        reversals.reference_date as original_reference_date,
        reversals.sale_date as original_sale_date, undone_on, undone_batch,
        coalesce(grouped.contract_version_id, reversals.contract_version_id) as version_id,
        coalesce(reversals.fee_cents, group_fee_cents, 0) as group_fee_cents,
        case
            when type in ('settlement', 'capture') then competence_of(grouped.sale_date, event_date)
            when is_orphan then competence_of(reversals.sale_date, event_date)
        end as competence,
        coalesce(grouped.problem, reversals.problem) as problem
    from work.grouped
    left join work.reversals on reversals.group_id = grouped.group_id
    left join (
        select record_id as undone_id, event_date as undone_on, settlement_batch as undone_batch
        from work.grouped
    ) on undone_id = case when grouped.is_undoing then original_id end
),

-- A share goes with its partner's own event or, if the provider left them out, with the first.
takers as (
    select coalesce(own.record_id, leader.record_id) as record_id, position
    from members as leader
    join registry.shares on shares.contract_version_id = leader.version_id
    left join members as own
        on own.group_id = leader.group_id and own.partner = shares.partner and own.turn = 1
    where leader.is_regrouped and leader.record_id = leader.group_id
),

taken as (
    select record_id, array_to_string(list_sort(list(position)), ',') as positions
    from takers
    group by record_id
),

rated as (
    select members.record_id, group_id, tax_rates.partner, month, rate_ppm
    from members
    join registry.shares on shares.contract_version_id = members.version_id
    join registry.tax_rates
        on tax_rates.partner = coalesce(shares.partner, members.partner)
        and tax_rates.month = members.competence
    left join takers on takers.record_id = members.record_id and takers.position = shares.position
    where not is_regrouped or takers.record_id is not null
),

own_rates as (
    select record_id, rates_as_text(partner, month, rate_ppm) as tax_rates
    from rated
    group by record_id
),

-- A reversal gives back the provision at the rates of its original.
group_rates as (
    select group_id, rates_as_text(partner, month, rate_ppm) as tax_rates
    from rated
    group by group_id
)

select
    members.* exclude (type, competence),
    coalesce(own_rates.tax_rates, group_rates.tax_rates) as group_tax_rates,
    case when is_regrouped then ',' || coalesce(positions, '') || ',' end as share_positions
from members
left join taken on taken.record_id = members.record_id
left join own_rates on own_rates.record_id = members.record_id
left join group_rates on group_rates.group_id = members.original_id
where type <> 'capture';
