-- One row is an event of a Pagar.me payable whose copies differ in their key, and the key that all
-- take, so that they count once. The best payment is a charge, and the worst the payable itself.
create table work.renamed as
with arrived as (
    select record_id, provider, payment_id, type, event_ref, split_part(fingerprint, '|', 1) as payable
    from work.typed_events
    where fingerprint like 'payable-%'
),

copies as (
    select * from arrived
    union
    select record_id, provider, payment_id, type, event_ref, split_part(fingerprint, '|', 1) as payable
    from previous.current_events
    where fingerprint like 'payable-%' and payable in (select payable from arrived)
)

select
    record_id, payment_id, event_ref,
    first_value(payment_id) over (
        partition by provider, payable
        order by payment_id is null, payment_id = payable, not starts_with(payment_id, 'ch_'), record_id
    ) as better_id,
    first_value(event_ref) over (partition by provider, payable, type order by record_id) as first_ref
from copies
qualify payment_id is distinct from better_id or event_ref <> first_ref;
