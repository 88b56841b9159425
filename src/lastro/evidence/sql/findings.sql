-- One row is something amiss with an order, an invoice or a payment.
create table found.findings as
with uncovered as (
    select
        id, kind || '_without_' || target as finding, target, linked, due - linked as at_stake,
        case
            when at_most = 0 then 'it has no ' || target
            when linked is null then 'the ' || target || 's that it shares or names fall short, '
                || 'and no source says what is left of this ' || kind
            else 'its ' || target || 's cover only a part'
        end as detail
    from found.coverage
    join found.documents using (id)
    where stands and (kind, target) <> ('payment', 'invoice')
        and case
            when at_most = 0 and id in (select id from found.orders where awaits_payment) then false
            when at_most = 0 then coalesce(due > 0, kind = 'payment')
            else due - at_most > found.tolerance() or (is_short and linked is null)
        end
),

-- After a refund, what a link said of the payment no longer weighs on the other document.
claimed as (
    select
        id, other_kind as target,
        sum(if(other_kind = 'payment' and is_reduced, counted, amount)) as linked
    from found.ends
    where is_comparable
    group by id, other_kind
),

exceeded as (
    select
        id, 'links_exceed_document' as finding, target, linked, linked - ceiling as at_stake,
        'its links to ' || target || 's add up to more than the ' || kind as detail
    from claimed
    join found.documents using (id)
    where stands and linked - ceiling > found.tolerance()
),

of_cancelled as (
    select id, other, other_kind, ends.amount, cancelled.amount as total
    from found.ends
    join (select * from found.documents where status = 'cancelled') as cancelled using (id)
    join found.documents as others on others.id = other
    where coalesce(others.currency, ends.currency) = cancelled.currency
        and (others.currency is not null or not exists (
            select 1 from found.edges where edges.id = ends.other and edges.currency <> cancelled.currency
        ))
),

-- Money that an invoice issued in its place accounts for is not the cancelled one's.
uninvoiced as (
    select
        id,
        if(kind = 'payment', amount, paid.linked) - invoiced.linked as amount,
        if(kind = 'payment', amount, paid.at_most) - invoiced.at_most as at_most
    from (select * from found.documents where id in (select other from of_cancelled)) as documents
    join (select * from found.coverage where target = 'invoice') as invoiced using (id)
    left join (select * from found.coverage where target = 'payment') as paid using (id)
),

routes as (
    select
        of_cancelled.id, total,
        found.total_of(found.smaller(of_cancelled.amount, uninvoiced.amount)) as paid
    from of_cancelled
    join uninvoiced on uninvoiced.id = other
    where coalesce(at_most > found.tolerance(), true)
    group by of_cancelled.id, other_kind, total
),

paid_in_vain as (
    select
        id, 'cancelled_invoice_paid' as finding, 'payment' as target,
        found.smaller(total, max(paid)) as linked, linked as at_stake,
        'it is cancelled, and its payment was neither given back nor invoiced again' as detail
    from routes
    group by id, total
),

findings as materialized (
    from uncovered union all from exceeded union all from paid_in_vain
),

-- The other documents are named where there is just one of a kind.
neighbours as (
    select
        id, finding, target, agreed(order_id) as order_id, agreed(invoice_id) as invoice_id,
        case when agreed(payment_id) is not null then agreed(provider) end as provider,
        agreed(payment_id) as payment_id,
        min(ends.detail) filter (other_kind = target and finding like '%without%') as cause
    from found.ends
    join findings using (id)
    group by id, finding, target
)

select
    finding, kind as document, record_id, date, currency, amount,
    coalesce(documents.order_id, neighbours.order_id) as order_id,
    coalesce(documents.invoice_id, neighbours.invoice_id) as invoice_id,
    coalesce(documents.provider, neighbours.provider) as provider,
    coalesce(documents.payment_id, neighbours.payment_id) as payment_id,
    cast(linked as decimal(18, 2)) as linked_amount,
    cast(at_stake as decimal(18, 2)) as at_stake,
    concat_ws(': ', detail, cause) as detail
from found.documents
join findings using (id)
left join neighbours using (id, finding, target)
where coalesce(date >= (select max(starts_on) from registry.settings), true);
