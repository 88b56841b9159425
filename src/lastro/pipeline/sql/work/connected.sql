-- One row is a Stripe charge that transfers or application fees divide, with what their events
-- take from it. A direct charge is in the balance of its `seller`, and joins the platform's books.
create table work.connected as
with events as (
    select
        provider, payment_id, type, kind, recipient, fingerprint, amount, order_id, method,
        installments, description, stated_sale_date
    from work.typed_events
    where fingerprint like 'stripe%' and problem is null
    union all
    select
        provider, payment_id, type, kind, recipient, fingerprint, amount, order_id, method,
        installments, description, stated_sale_date
    from work.revisited
    where fingerprint like 'stripe%' and is_sound(reason)
),

divided as (
    select
        payment_id,
        min(provider) as platform,
        min(case
            when kind = 'direct_application_fee' and type = 'settlement' and amount < 0 then recipient
        end) as seller
    from events
    where is_split_side(fingerprint)
    group by payment_id
),

charges as (
    select
        payment_id,
        max(order_id) as charge_order_id,
        max(method) as charge_method,
        max(installments) as charge_installments,
        max(description) as charge_description,
        max(stated_sale_date) as charge_sale_date
    from events
    where is_stripe_row(fingerprint) and type in ('settlement', 'capture')
    group by payment_id
)

select * from divided left join charges using (payment_id);
