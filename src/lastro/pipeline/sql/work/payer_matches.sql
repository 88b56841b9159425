-- One row is a part of a credit that goes to a row because both are one payer's, on one day
-- or on two in a row.
create table work.payer_matches as
with open_rows as (
    select
        row_id, partner, currency, business_day, settlement_batch, named is null as is_untouched,
        case when paid_by is null then provider else '' end as payer,
        payable - coalesce(named, 0) as amount
    from work.payable_rows
    join gold.dim_date on dim_date.date = due_date
    where payable > coalesce(named, 0) and payable > 0
),

days as (
    select payer, partner, currency, business_day, min(row_id) as day_id
    from open_rows
    group by all
),

day_rows as (
    select row_id, day_id, amount, settlement_batch, is_untouched
    from open_rows
    join days using (payer, partner, currency, business_day)
),

unlinked as (
    select record_id, day_id, day_rows.amount
    from work.decided_pairs
    join day_rows using (row_id)
    where not is_linked
),

-- A credit that two partners or two payers could claim goes to neither.
claimed as (
    select record_id, day_id, amount, basis
    from work.payers
    join days using (payer, partner, currency, business_day)
    where amount > 0
    qualify count(*) over (partition by record_id) = 1
),

-- A credit that a person took from a row keeps no other from it. If it equals that row it pays
-- nothing, and otherwise it goes last.
credits as (
    select claimed.*, doubted.record_id is not null as is_doubted
    from claimed
    anti join unlinked using (record_id, day_id, amount)
    left join (select distinct record_id, day_id from unlinked) as doubted using (record_id, day_id)
),

equals as (
    select record_id, row_id, basis, amount
    from (
        select *, row_number() over (partition by day_id, amount order by record_id) as twin
        from credits
    )
    join (
        select
            *,
            row_number() over (
                partition by day_id, amount order by is_untouched desc, settlement_batch, row_id
            ) as twin
        from day_rows
    ) using (day_id, amount, twin)
),

unequal_rows as (
    select * from day_rows where is_untouched and row_id not in (select row_id from equals)
),

-- Sums are tried only among few credits: among many, chance makes any sum.
rivals as (
    select *
    from credits
    where record_id not in (select record_id from equals) and not is_doubted
    qualify count(*) over (partition by day_id) between 2 and 12
),

pair_parts as (
    select
        row_id, one.basis,
        unnest([one.record_id, other.record_id]) as record_id,
        unnest([one.amount, other.amount]) as amount
    from rivals as one
    join rivals as other on other.day_id = one.day_id and other.record_id > one.record_id
    join unequal_rows
        on unequal_rows.day_id = one.day_id and unequal_rows.amount = one.amount + other.amount
),

-- Two credits that add up to a row, unless they or the row could be paired otherwise.
pairs as (
    select record_id, row_id, basis, amount
    from (select *, count(*) over (partition by record_id) as uses from pair_parts)
    qualify sum(uses) over (partition by row_id) = 2
),

-- The others are laid end to end, and the last row has no end.
other_rows as (
    select
        row_id, day_id, amount,
        sum(amount) over in_order - amount as first_cent,
        case when lead(row_id) over in_order is not null then sum(amount) over in_order end as stop,
        sum(amount) over (partition by day_id) as day_amount
    from unequal_rows
    where row_id not in (select row_id from pairs)
    window in_order as (partition by day_id order by settlement_batch, row_id)
),

-- A credit that equals them all pays them alone.
contenders as (
    select credits.*
    from credits
    join (select distinct day_id, day_amount from other_rows) using (day_id)
    where record_id not in (select record_id from equals union all select record_id from pairs)
    qualify record_id = coalesce(
        min(case when amount = day_amount and not is_doubted then record_id end)
            over (partition by day_id),
        record_id
    )
),

other_credits as (
    select record_id, day_id, basis, sum(amount) over in_order as stop, stop - amount as first_cent
    from contenders
    window in_order as (partition by day_id order by is_doubted, record_id)
),

shared_out as (
    select
        record_id, day_id, row_id, basis,
        least(coalesce(other_rows.stop, other_credits.stop), other_credits.stop)
            - greatest(other_rows.first_cent, other_credits.first_cent) as amount
    from other_credits
    join other_rows using (day_id)
    where least(coalesce(other_rows.stop, other_credits.stop), other_credits.stop)
        > greatest(other_rows.first_cent, other_credits.first_cent)
),

-- What the day's credits are to fill, and what got nothing on the business day before.
two_days as (
    select day_id, row_id, amount, false as is_late from other_rows
    union all
    select later.day_id, row_id, amount, true
    from other_rows
    join days as earlier using (day_id)
    join days as later
        on later.payer = earlier.payer
        and later.partner = earlier.partner
        and later.currency = earlier.currency
        and later.business_day = earlier.business_day + 1
    where row_id not in (select row_id from shared_out)
),

ruled_out as (
    select record_id, day_id
    from work.decided_pairs
    join two_days using (row_id)
    where not is_linked
),

for_two_days as (
    select record_id, day_id, basis
    from contenders
    join (
        select day_id, sum(amount) as amount from two_days group by day_id having bool_or(is_late)
    ) as owed using (day_id, amount)
    anti join ruled_out using (record_id, day_id)
    qualify row_number() over (partition by day_id order by record_id) = 1
)

select
    record_id, row_id, case when basis is null then 'payee' else 'payer_rule' end as method, basis,
    amount
from (
    select * from equals union all select * from pairs
    union all
    select record_id, row_id, basis, amount from shared_out anti join for_two_days using (day_id)
    union all
    select record_id, row_id, basis, amount from for_two_days join two_days using (day_id)
)
anti join (select * from work.decided_pairs where not is_linked) using (record_id, row_id);
