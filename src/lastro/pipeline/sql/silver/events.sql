-- One row is the verdict on a received event or, with sign -1 and its amounts negated, the
-- retraction of an earlier row. A row holds all that its allocations depend on.
create table silver.events (
    record_id bigint,
    batch_id text,
    family bigint,  -- a hash of provider and payment
    provider text,
    payment_id text,
    installment int,
    type text,
    version bigint,
    event_ref text,
    kind text,
    partner text,
    contract_id text,
    order_id text,
    method text,
    installments int,
    settlement_batch text,
    currency text,
    description text,
    event_date date,
    stated_sale_date date,
    stated_contracting_date date,
    due_date date,
    amount decimal(18,2),
    reported_fee decimal(18,2),
    verdict text,  -- accepted, duplicate or rejected
    is_counted boolean,  -- accepted, and no higher version stands
    reason text,
    detail text,
    related_record_id bigint,  -- what it repeats, gives way to, conflicts with or reverses
    sale_date date,
    reference_date date,
    contract_version_id text,
    fee decimal(18,2),  -- under the contract, and negative when returned
    fee_basis text,  -- contract, reported or not_stated
    reversed_before decimal(18,2),  -- of its settlement, by earlier reversals
    fee_returned_before decimal(18,2),
    revision int,  -- the publication that gave the verdict
    sign int
);

with judged as (
    select
        priced.*,
        reversals.original_id,
        reversals.sale_date as original_sale_date,
        reversals.reference_date as original_reference_date,
        reversals.contract_version_id as original_version_id,
        before_cents,
        fee_before_cents,
        fee_before_cents - fee_after_cents as fee_change_cents,
        case
            when standing = 'conflict' then 'conflict:another record has the same key and other values'
            else coalesce(priced.problem, contract_problem, reversals.problem)
        end as objection
    from work.priced
    left join work.reversals on reversals.record_id = priced.record_id
),

counted as (
    select *, standing = 'current' and objection is null as is_counted from judged
)

select
    record_id, batch_id, family, provider, payment_id, installment, type, version, event_ref,
    kind, partner, contract_id, order_id, method, installments, settlement_batch, currency,
    description, event_date, stated_sale_date, stated_contracting_date, due_date, amount,
    reported_fee,
    case
        when objection is not null then 'rejected'
        when standing = 'duplicate' then 'duplicate'
        else 'accepted'
    end as verdict,
    is_counted,
    reason_of(objection) as reason,
    detail_of(objection) as detail,
    coalesce(related_record_id, original_id) as related_record_id,
    case when original_version_id is null then sale_date else original_sale_date end as sale_date,
    coalesce(reference_date, original_reference_date) as reference_date,
    coalesce(contract_version_id, original_version_id) as contract_version_id,
    case when is_counted then to_money(coalesce(fee_change_cents, fee_cents)) end as fee,
    case when is_counted then fee_basis end as fee_basis,
    to_money(before_cents) as reversed_before,
    to_money(fee_before_cents) as fee_returned_before,
    (select publication_id from work.this_run) as revision,
    1 as sign
from counted;
