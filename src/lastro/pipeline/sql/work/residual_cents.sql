-- One row is what a share gets of a residue. With D the sum of the weights, a share of
-- (units x D + residue) is units x weight plus its share of the residue, so partners are ranked
-- once for each residue and not once for each event.
create table work.residual_cents as
with residues as (
    select contract_version_id, 'gross' as basis, gross_residue as residue from work.residue_pairs
    union
    select contract_version_id, 'fee', fee_residue from work.residue_pairs
    union
    select contract_version_id, basis, residue from work.pools
),

ranked as (
    select
        weights.*, residue, residual,
        residue * weight // denominator as floor_cents,
        residue - sum(residue * weight // denominator) over (
            partition by weights.contract_version_id, weights.basis, residue
        ) as left_over,
        row_number() over (
            partition by weights.contract_version_id, weights.basis, residue
            order by
                weight = 0,
                case when residual = 'largest_remainder' then residue * weight % denominator end desc,
                position
        ) as turn
    from residues
    join registry.weights
        on weights.contract_version_id = residues.contract_version_id
        and weights.basis = residues.basis
    join registry.contract_versions as versions
        on versions.contract_version_id = residues.contract_version_id
)

select
    ranked.contract_version_id, basis, residue, ranked.position, weight, partner,
    provision_rate_ppm,
    ',' || ranked.position || ',' as position_mark,
    floor_cents + cast(case
        when residual = 'remainder_to' then case when takes_remainder then left_over else 0 end
        when turn <= left_over then 1
        else 0
    end as bigint) as cents
from ranked
join registry.shares
    on shares.contract_version_id = ranked.contract_version_id and shares.position = ranked.position;
