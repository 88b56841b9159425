-- One row of found.coverage is how much of a document those of another kind cover, directly or
-- through the third kind. `linked` is unknown where the sources do not settle it, and `at_most` bounds it.
create table found.documents as
with withheld as (
    select order_node as id, sum(invoices.amount - payable) as amount
    from found.links
    join found.invoices on invoices.record_id = invoice_node
    where kind = 'order_invoice' and counted = invoices.amount
    group by order_node
)
select
    id, 'order' as kind, record_id, order_id, date, currency, orders.amount,
    orders.amount - coalesce(withheld.amount, 0) as payable, orders.amount as ceiling,
    record_id is not null and not is_cancelled as stands
from found.orders
left join withheld using (id)
union all by name
select
    record_id as id, 'invoice' as kind, record_id, invoice_id, date, currency, amount, payable,
    ceiling, stands, status
from found.invoices
union all by name
select
    record_id as id, 'payment' as kind, record_id, provider, payment_id, date, currency, amount,
    charged as ceiling, true as stands
from found.payments;

-- Each link, seen from each of its ends.
create view found.ends as
select *, order_node as id, coalesce(invoice_node, payment_node) as other,
    if(kind = 'order_invoice', 'invoice', 'payment') as other_kind
from found.links where order_node is not null
union all
select *, invoice_node, coalesce(order_node, payment_node), if(kind = 'order_invoice', 'order', 'payment')
from found.links where invoice_node is not null
union all
select *, payment_node, coalesce(order_node, invoice_node), if(kind = 'order_payment', 'order', 'invoice')
from found.links where payment_node is not null;

create table found.edges as
select
    ends.id, other, other_kind, ends.currency, counted as amount, is_short,
    others.stands as other_stands,
    coalesce(counted, others.amount, 100000000000) as at_most
from found.ends
join found.documents as others on others.id = other
where is_live;

create table found.coverage as
with wants as (
    select id, target, if(target = 'payment', payable, amount) as due
    from found.documents
    join (values
        ('order', 'invoice'), ('order', 'payment'), ('invoice', 'payment'), ('payment', 'order'),
        ('payment', 'invoice')
    ) as targets (kind, target) using (kind)
    where (kind = 'order' or stands)
        and (target <> 'invoice' or exists (from found.invoices))
        and (kind <> 'payment' or target = 'order' or exists (from found.invoices where not stands))
        and (target <> 'order' or exists (from silver.orders))
),

direct as (
    select
        id, other_kind as target, found.total_of(amount) as linked, sum(amount) as at_least,
        sum(at_most) as at_most, bool_or(is_short) as is_short
    from found.edges
    where other_stands
    group by id, other_kind
),

started as materialized (
    select
        id, target, due, is_short,
        case when direct.at_most is null then 0 else linked end as linked,
        coalesce(at_most, 0) as at_most,
        due - coalesce(at_least, 0) as need
    from wants
    left join direct using (id, target)
),

-- What each still needs, asked of the documents of the third kind that it is linked to.
asks as materialized (
    select
        id, target, other as hub, currency,
        case when amount is not null then least(amount, need) end as ask,
        least(edges.at_most, need) as at_most
    from found.edges
    join (select * from started where need is null or need > 0) as started using (id)
    where other_kind <> target
),

offers as materialized (
    select * from found.edges
    semi join asks on asks.hub = edges.id and asks.target = edges.other_kind
    where other_stands
),

-- What already went to one of the hub's documents directly is not there to be had again. It is
-- looked for from the end with fewer links, since one invoice may have a whole month's orders.
degrees as materialized (select id, count(*) as degree from found.edges group by id),

ties as materialized (
    select edges.id as hub, other as member, of_hub.degree <= of_member.degree as starts_at_hub
    from (select * from found.edges semi join offers using (id)) as edges
    join degrees as of_hub on of_hub.id = edges.id
    join degrees as of_member on of_member.id = other
),

corners as (
    select hub, member, other from ties join offers on offers.id = hub where starts_at_hub
    union all
    select hub, member, other from ties join found.edges on edges.id = member where not starts_at_hub
),

taken as (
    select hub as id, own.other, found.total_of(own.amount) as amount, sum(own.amount) as at_least
    from corners
    join found.edges as own on own.id = member and own.other = corners.other
    group by hub, own.other
),

supply as (
    select
        id as hub, other_kind as target, currency,
        found.total_of(found.not_negative(offers.amount - if(taken.id is null, 0, taken.amount)))
            as supply,
        sum(greatest(at_most - coalesce(at_least, 0), 0)) as most_supply
    from offers
    left join taken using (id, other)
    group by id, other_kind, currency
),

shared as (
    select
        *, count(*) over askers as askers, count(ask) over askers as known_asks,
        sum(ask) over askers as demand
    from asks
    join supply using (hub, target, currency)
    where most_supply > 0
    window askers as (partition by hub, target, currency)
),

through as (
    select
        id, target,
        found.total_of(case
            when askers = 1 then found.smaller(ask, supply)
            when askers = known_asks and supply >= demand then ask
        end) as linked,
        sum(least(at_most, most_supply)) as at_most,
        bool_or(askers > 1 and most_supply < demand) as is_short
    from shared
    group by id, target
)

select
    id, target, due,
    case when need <= 0 then due else started.linked + if(through.id is null, 0, through.linked) end
        as linked,
    started.at_most + coalesce(through.at_most, 0) as at_most,
    coalesce(started.is_short or through.is_short, false) as is_short
from started
left join through using (id, target);
