-- One row is an amount and a fee to split. A reversal has two: it adds what was reversed before
-- it and takes away what is reversed after it, so that partial refunds undo a split to the cent.
create view work.legs as
with moving as not materialized (
    select
        record_id, revision, sign, type, contract_version_id,
        to_cents(amount) * sign as amount_cents,
        to_cents(fee) * sign as fee_cents,
        to_cents(reversed_before) * sign as before_cents,
        to_cents(fee_returned_before) * sign as fee_before_cents
    from changes.events
    where is_counted
),

legs as (
    select
        record_id, revision, sign, type, contract_version_id, sign as direction,
        amount_cents as cents, fee_cents
    from moving
    where type in ('settlement', 'tax_withholding')
    union all
    select
        record_id, revision, sign, type, contract_version_id, sign * side,
        case
            when side = 1 then before_cents
            when type = 'chargeback_reversal' then before_cents - amount_cents
            else before_cents + amount_cents
        end,
        case when side = 1 then fee_before_cents else fee_before_cents - fee_cents end
    from moving
    cross join (values (1), (-1)) as sides (side)
    where is_reversal(type)
)

select
    legs.*,
    cents // gross_denominator as gross_units,
    cents % gross_denominator as gross_residue,
    fee_cents // fee_denominator as fee_units,
    fee_cents % fee_denominator as fee_residue
from legs
join registry.contract_versions as versions
    on versions.contract_version_id = legs.contract_version_id;
