-- One row is a record that failed step 1, and that a sound copy has since replaced. It stays
-- rejected, but leaves the quarantine.
-- Where a part of its key cannot be read, only a new record with its other values can be its copy:
-- a file that is merely sent again repeats its neighbours.
create table work.corrected as
with bad_events as (
    select
        *, reason = 'unreadable_record' as is_partial,
        case when is_event_type(type) then type end as known_type
    from silver.current_events
    where is_malformed(reason) and coalesce(payment_id, event_ref) is not null
),

events as (
    select bad.record_id
    from silver.current_events as sound
    join bad_events as bad
        on coalesce(bad.payment_id, bad.event_ref) = coalesce(sound.payment_id, sound.event_ref)
    where is_sound(sound.reason)
        and (sound.version > bad.version or (
            came_after(sound.record_id, sound.batch_id, bad.record_id, bad.batch_id)
            and coalesce(sound.version >= bad.version, true)
            and coalesce(sound.observed_at >= bad.observed_at, true)
        ))
        and bad.payment_id is not distinct from sound.payment_id
        and (
            (
                bad.provider = sound.provider and bad.installment = sound.installment
                and bad.type = sound.type
                and bad.event_ref is not distinct from sound.event_ref
                and bad.recipient is not distinct from sound.recipient
                and key_kind(sound.type, bad.kind) is not distinct from key_kind(sound.type, sound.kind)
            ) or (
                sound.verdict <> 'duplicate'
                and came_after(sound.record_id, sound.batch_id, bad.record_id, bad.batch_id)
                and coalesce(bad.provider = sound.provider, true)
                and coalesce(bad.installment = sound.installment, true)
                and coalesce(known_type = sound.type, true)
                and is_same_part(bad.event_ref, sound.event_ref, is_partial)
                and is_same_part(bad.recipient, sound.recipient, is_partial)
                and is_same_part(
                    key_kind(sound.type, bad.kind), key_kind(sound.type, sound.kind), is_partial
                )
                and coalesce(bad.amount = sound.amount, bad.event_date is not null)
                and coalesce(bad.event_date = sound.event_date, true)
            )
        )
),

orders as (
    select bad.record_id
    from silver.orders as sound
    join (select * from silver.orders where is_malformed(reason)) as bad
        on bad.order_id = sound.order_id
    where is_sound(sound.reason)
        and came_after(sound.record_id, sound.batch_id, bad.record_id, bad.batch_id)
        and coalesce(
            try_cast(sound.updated_at as timestamp) >= try_cast(bad.updated_at as timestamp), true
        )
),

invoices as (
    select bad.record_id
    from silver.invoices as sound
    join (select * from silver.invoices where is_malformed(reason)) as bad
        on bad.invoice_id = sound.invoice_id and bad.type = sound.type
        and bad.is_test = sound.is_test
    where is_sound(sound.reason)
        and came_after(sound.record_id, sound.batch_id, bad.record_id, bad.batch_id)
        and bad.event_code is not distinct from sound.event_code
),

links as (
    select bad.record_id
    from silver.links as sound
    join (select * from silver.links where is_malformed(reason)) as bad
        on coalesce(bad.order_id, bad.payment_id) = coalesce(sound.order_id, sound.payment_id)
    where is_sound(sound.reason)
        and came_after(sound.record_id, sound.batch_id, bad.record_id, bad.batch_id)
        and bad.order_id is not distinct from sound.order_id
        and bad.provider is not distinct from sound.provider
        and bad.payment_id is not distinct from sound.payment_id
        and case split_part(bad.detail, ' ', 1)
            when 'invoice_key' then bad.installment is not distinct from sound.installment
                and sound.verdict <> 'duplicate' and bad.amount = sound.amount
            when 'installment' then bad.invoice_key is not distinct from sound.invoice_key
                and sound.verdict <> 'duplicate' and bad.amount = sound.amount
            else bad.installment is not distinct from sound.installment
                and bad.invoice_key is not distinct from sound.invoice_key
        end
),

compositions as (
    select bad.record_id
    from silver.compositions as sound
    join (select * from silver.compositions where is_malformed(reason)) as bad
        on bad.settlement_batch = sound.settlement_batch
    where is_sound(sound.reason)
        and came_after(sound.record_id, sound.batch_id, bad.record_id, bad.batch_id)
        and bad.reference is not distinct from sound.reference
        and bad.provider is not distinct from sound.provider
        and bad.partner is not distinct from sound.partner
        and coalesce(
            bad.account = sound.account and bad.date = sound.date
                and bad.line_amount = sound.line_amount,
            sound.verdict <> 'duplicate' and bad.amount = sound.amount
        )
)

select record_id from events
union select record_id from orders
union select record_id from invoices
union select record_id from links
union select record_id from compositions;
