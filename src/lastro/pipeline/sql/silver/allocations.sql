-- One row is a partner's part of a counted settlement, reversal or withholding or, with sign -1
-- and its amounts negated, the retraction of an earlier row.
create table silver.allocations (
    record_id bigint,
    partner text,
    contract_version_id text,
    gross decimal(18,2),
    fee decimal(18,2),
    tax_withheld decimal(18,2),
    provision decimal(18,2),
    revision int,
    sign int
);

with split as not materialized (
    select
        record_id, revision, sign, type, direction, legs.contract_version_id, partner,
        provision_rate_ppm,
        gross_units * gross_weight + gross_residue_cents as part_cents,
        fee_units * fee_weight + fee_residue_cents as fee_part_cents
    from work.legs
    join work.residual_cents as residual
        on residual.contract_version_id = legs.contract_version_id
        and residual.gross_residue = legs.gross_residue
        and residual.fee_residue = legs.fee_residue
),

allocated as (
    select
        record_id, revision, sign, contract_version_id, partner,
        case when type = 'settlement' then direction * part_cents else 0 end as gross_cents,
        direction * fee_part_cents as fee_cents,
        case when type = 'settlement' then 0 else direction * part_cents end as withheld_cents,
        case
            when type = 'settlement' then direction * at_rate(part_cents, provision_rate_ppm) else 0
        end as provision_cents
    from split
    where type in ('settlement', 'tax_withholding')
    union all
    select
        record_id, revision, sign, contract_version_id, partner,
        cast(sum(direction * part_cents) as bigint),
        cast(sum(direction * fee_part_cents) as bigint),
        0,
        cast(sum(direction * at_rate(part_cents, provision_rate_ppm)) as bigint)
    from split
    where is_reversal(type)
    group by record_id, revision, sign, contract_version_id, partner
)

select
    record_id, partner, contract_version_id,
    to_money(gross_cents) as gross,
    to_money(fee_cents) as fee,
    to_money(withheld_cents) as tax_withheld,
    to_money(provision_cents) as provision,
    revision, sign
from allocated;
