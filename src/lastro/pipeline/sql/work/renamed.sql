-- One row is an event of a Pagar.me payable whose copies differ in their key, and the key that all
-- take, so that they count once. The best payment is a charge, and the worst the payable itself.
create table work.renamed as
with arrived as (
    select
        record_id, provider, payment_id, type, event_ref, recipient, installment, observed_at,
        fingerprint
    from work.typed_events
    where fingerprint like 'payable-%'
),

copies as (
    select * from arrived
    union
    select
        record_id, provider, payment_id, type, event_ref, recipient, installment, observed_at,
        fingerprint
    from previous.current_events
    where fingerprint like 'payable-%' and (
        split_part(fingerprint, '|', 1) in (select split_part(fingerprint, '|', 1) from arrived)
        or observed_at in (select observed_at from arrived where observed_at is not null)
    )
),

ranked as (
    select
        *,
        split_part(fingerprint, '|', 1) as payable,
        split_part(fingerprint, '|', 2) as cents,
        has_numeric_id(fingerprint) as is_numeric,
        case
            when starts_with(payment_id, 'ch_') then 1
            when starts_with(payment_id, 'payable-') then 3
            when payment_id is not null then 2
            else 4
        end as name_rank
    from copies
),

by_id as (
    select
        *,
        first_value(payment_id) over best_first as own_id,
        min(name_rank) over own as own_rank,
        max(observed_at) over own as made_at
    from ranked
    window
        own as (partition by provider, payable),
        best_first as (partition by provider, payable order by name_rank, record_id)
),

-- Only an id of each form, on payables made in one second for one amount, shows a renumbering.
by_likeness as (
    select
        *,
        made_at is not null and bool_or(is_numeric) over alike and not bool_and(is_numeric) over alike
            as is_renumbered,
        case
            when is_renumbered and own_rank > 1
                then first_value(own_id) over (alike order by own_rank, record_id)
            else own_id
        end as better_id
    from by_id
    window alike as (partition by provider, recipient, installment, made_at, cents)
)

select
    record_id, payment_id, event_ref, better_id,
    first_value(event_ref) over (
        partition by
            provider, type, better_id,
            if(is_renumbered, concat_ws('|', recipient, installment, cents), payable),
            case when is_renumbered then made_at end
        order by record_id
    ) as first_ref
from by_likeness
qualify payment_id is distinct from better_id or event_ref <> first_ref;
