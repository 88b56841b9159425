-- One row is what a partner gets of the residues of an amount and a fee. With D the sum of the
-- weights, a share of (units x D + residue) is units x weight plus the share of the residue, so
-- partners are ranked once for each residue and not once for each event.
create table work.residual_cents as
with residues as (
    select distinct contract_version_id, gross_residue, fee_residue from work.legs
),

to_split as (
    select distinct contract_version_id, true as is_gross, gross_residue as residue from residues
    union all
    select distinct contract_version_id, false, fee_residue from residues
),

weighted as (
    select
        to_split.*, position, residual,
        case when is_gross then gross_weight else fee_weight end as weight,
        case when is_gross then gross_denominator else fee_denominator end as denominator,
        case when is_gross then takes_gross_remainder else takes_fee_remainder end
            as takes_remainder
    from to_split
    join registry.shares on shares.contract_version_id = to_split.contract_version_id
    join registry.contract_versions as versions
        on versions.contract_version_id = to_split.contract_version_id
),

ranked as (
    select
        *,
        residue * weight // denominator as floor_cents,
        residue - sum(residue * weight // denominator) over (
            partition by contract_version_id, is_gross, residue
        ) as left_over,
        row_number() over (
            partition by contract_version_id, is_gross, residue
            order by
                weight = 0,
                case when residual = 'largest_remainder' then residue * weight % denominator end desc,
                position
        ) as turn
    from weighted
),

parts as (
    select
        contract_version_id, is_gross, residue, position,
        floor_cents + cast(case
            when residual = 'remainder_to' then case when takes_remainder then left_over else 0 end
            when turn <= left_over then 1
            else 0
        end as bigint) as cents
    from ranked
)

select
    residues.*, partner, gross_weight, fee_weight, provision_rate_ppm,
    gross.cents as gross_residue_cents,
    fee.cents as fee_residue_cents
from residues
join registry.shares on shares.contract_version_id = residues.contract_version_id
join parts as gross
    on gross.is_gross
    and gross.contract_version_id = residues.contract_version_id
    and gross.residue = residues.gross_residue
    and gross.position = shares.position
join parts as fee
    on not fee.is_gross
    and fee.contract_version_id = residues.contract_version_id
    and fee.residue = residues.fee_residue
    and fee.position = shares.position;
