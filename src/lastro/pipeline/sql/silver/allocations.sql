-- One row is a partner's part of a counted settlement, reversal, withholding or accepted fee or,
-- with sign -1 and its amounts negated, the retraction of an earlier row.
create table silver.allocations (
    record_id bigint,
    split_id bigint,
    partner text,
    contract_version_id text,
    gross decimal(18,2),
    fee decimal(18,2),
    tax_withheld decimal(18,2),
    provision decimal(18,2),
    revision int,
    sign int
);

with plain as (
    select
        record_id, split_id, revision, sign, moves.contract_version_id, provision_rate_ppm,
        coalesce(parts.partner, moves.partner) as partner,
        gross_units * gross_weight + gross_residue_cents as part_cents,
        fee_units * fee_weight + fee_residue_cents as fee_part_cents,
        is_settlement
    from (select *, type = 'settlement' as is_settlement from work.moves where is_plain) as moves
    join work.pair_parts as parts
        on parts.contract_version_id = moves.contract_version_id
        and parts.gross_residue = moves.gross_residue
        and parts.fee_residue = moves.fee_residue
    where share_positions is null or contains(share_positions, position_mark)
),

pooled as (
    select
        record_id, split_id, revision, sign, pools.contract_version_id, provision_rate_ppm, side,
        is_fee,
        coalesce(parts.partner, pools.partner) as partner,
        direction * (units * weight + parts.cents) as part_cents
    from work.pools
    join work.residual_cents as parts
        on parts.contract_version_id = pools.contract_version_id
        and parts.basis = pools.basis
        and parts.residue = pools.residue
    where share_positions is null or contains(share_positions, position_mark)
),

sides as (
    select
        record_id, split_id, revision, sign, contract_version_id, partner, provision_rate_ppm, side,
        cast(sum(case when is_fee then 0 else part_cents end) as bigint) as gross_cents,
        cast(sum(case when is_fee then part_cents else 0 end) as bigint) as fee_cents
    from pooled
    group by record_id, split_id, revision, sign, contract_version_id, partner, provision_rate_ppm, side
),

allocated as (
    select
        record_id, split_id, revision, sign, contract_version_id, partner,
        case when is_settlement then part_cents else 0 end as gross_cents,
        fee_part_cents as fee_cents,
        case when is_settlement then 0 else part_cents end as withheld_cents,
        case when is_settlement then at_rate(part_cents, provision_rate_ppm) else 0 end
            as provision_cents
    from plain
    union all
    select
        record_id, split_id, revision, sign, contract_version_id, partner,
        cast(sum(side * gross_cents) as bigint),
        cast(sum(side * fee_cents) as bigint),
        0,
        cast(sum(side * at_rate(gross_cents, provision_rate_ppm)) as bigint)
    from sides
    group by record_id, split_id, revision, sign, contract_version_id, partner
    union all
    select record_id, null, revision, sign, contract_version_id, partner, 0, fee_cents, 0, 0
    from work.moves
    where type = 'fee' and partner is not null
)

select
    record_id, split_id, partner, contract_version_id,
    to_money(sign * gross_cents) as gross,
    to_money(sign * fee_cents) as fee,
    to_money(sign * withheld_cents) as tax_withheld,
    to_money(sign * provision_cents) as provision,
    revision, sign
from allocated;
