-- One row of found.links is a pair of documents, with the amount that they share and how much of it
-- counts. One of found.orders is an order that was received, or that some record names.
create table found.orders as
with received as (
    select
        record_id, order_id, order_date as date, currency,
        case when is_current then amount end as amount,
        coalesce(is_current and fits(
            lower(strip_accents(trim(status))),
            'cancell?ed|void(ed)?|refunded|returned|(cancel|anul|estorn|reembols)ad[oa]|devolvid[oa]'
        ), false) as is_cancelled,
        coalesce(is_current and fits(
            lower(strip_accents(trim(status))), 'aguardando pagamento|awaiting payment'
        ), false) as awaits_payment
    from silver.orders
    where order_id is not null and (is_current or verdict = 'rejected')
    qualify row_number() over (partition by order_id order by is_current desc, record_id desc) = 1
),
only_named as (
    select distinct order_id from found.stated_links
    anti join received using (order_id)
    where order_id is not null
)
select *, record_id as id from received
union all by name
select order_id, false as is_cancelled, -row_number() over () as id from only_named;

create table found.links as
with joined as (
    select
        stated.* exclude (currency),
        coalesce(stated.currency, payments.currency, invoices.currency) as currency,
        coalesce(orders.date, payments.date, invoices.date) as date,
        orders.id as order_node, invoices.record_id as invoice_node,
        payments.record_id as payment_node,
        orders.record_id is not null as has_order, is_cancelled,
        invoices.number, invoices.status, invoices.stands is not false as stands,
        invoices.amount as invoiced, payments.amount as paid,
        payments.amount < payments.charged as is_reduced,
        least(stated.currency, orders.currency, invoices.currency, payments.currency)
            <> greatest(stated.currency, orders.currency, invoices.currency, payments.currency)
            as has_two_currencies,
        basis = 'declared' as is_declared
    from found.stated_links as stated
    left join found.orders using (order_id)
    left join found.invoices using (invoice_id)
    left join found.payments using (provider, payment_id)
),

-- For each side, what its declared links leave to the implied ones, and how many those are.
rooms as (
    select
        *,
        invoiced - sum(case when is_declared then amount else 0 end) over invoice as invoice_room,
        paid - sum(case when is_declared then amount else 0 end) over payment as payment_room,
        count(case when not is_declared then 1 end) over invoice as implied_of_invoice,
        count(case when not is_declared then 1 end) over payment as implied_of_payment,
        count(*) over invoice as links_of_invoice,
        count(*) over payment as links_of_payment
    from joined
    -- A link with no invoice, or no payment, is a group by itself on that side.
    window
        invoice as (partition by kind, coalesce(invoice_node, payment_node, record_id)),
        payment as (partition by kind, coalesce(payment_node, invoice_node, record_id), stands)
),

-- A payment link states no amount. One side's is taken where all such fit in the other side.
claims as (
    select
        *,
        sum(case when not is_declared then payment_room end) over (partition by invoice_id)
            as offered,
        sum(case when not is_declared then invoice_room end)
            over (partition by provider, payment_id, stands) as asked
    from rooms
    where kind = 'invoice_payment'
    union all by name
    select * from rooms where kind <> 'invoice_payment'
),

priced as (
    select
        * replace (found.not_negative(case
            when is_declared then amount
            when has_two_currencies then null
            when kind = 'order_invoice' then case when implied_of_invoice = 1 then invoice_room end
            when kind = 'order_payment' and implied_of_payment = 1 then payment_room
            when kind = 'order_payment' then case when links_of_payment = implied_of_payment then amount end
            when implied_of_payment = 1 and offered <= invoice_room then payment_room
            when implied_of_invoice = 1 and asked <= payment_room then invoice_room
        end) as amount),
        not is_declared and implied_of_invoice = 1 and asked > payment_room
            and implied_of_payment > 1 as is_short
    from claims
    -- Declared links that use up a document leave nothing to imply.
    where is_declared or not coalesce(
        (links_of_invoice > implied_of_invoice and invoice_room <= 0)
            or (links_of_payment > implied_of_payment and payment_room <= 0),
        false
    )
),

judged as (
    select
        *,
        case
            when invoice_id is not null and invoice_node is null
                then 'it names no sales invoice that was received, or several'
            when payment_id is not null and payment_node is null
                then 'the payment ' || payment_id || ' was not received, or several providers have it'
            when not stands then 'the invoice ' || coalesce(number, invoice_id) || ' is ' || status
            when has_two_currencies then 'the link joins two currencies'
            when paid = 0 and is_reduced then 'the payment ' || payment_id || ' was cancelled or given back'
        end as objection
    from priced
)

select
    kind, basis, record_id, order_id, invoice_id, provider, payment_id, currency, date, amount,
    order_node, invoice_node, payment_node, is_reduced,
    coalesce(is_short, false) as is_short,
    stands and has_two_currencies is not true as is_comparable,
    objection is null as is_live,
    case
        when objection is not null then 0.00
        when not is_declared or payment_id is null or payment_room >= 0 then amount
        when links_of_payment = 1 then paid
    end as counted,
    coalesce(objection, case
        when order_id is not null and not has_order then 'the order ' || order_id || ' was not received'
        when is_cancelled then 'the order ' || order_id || ' is cancelled'
        when is_reduced then 'a part of the payment ' || payment_id || ' was cancelled or given back'
        when payment_id is not null and paid is null
            then 'the payment ' || payment_id || ' has no known amount'
        when amount is null then 'no source says how much they share'
        else 'taken over from the replaced invoice ' || inherited_from
    end) as detail
from judged;
