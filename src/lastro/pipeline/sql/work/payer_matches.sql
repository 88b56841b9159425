-- One row is a part of a credit that goes to a row because both are one payer's, on one day.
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

-- A credit that two partners or two payers could claim goes to neither.
credits as (
    select record_id, day_id, amount, basis
    from work.payers
    join days using (payer, partner, currency, business_day)
    qualify count(*) over (partition by record_id) = 1
),

day_rows as (
    select row_id, day_id, amount, settlement_batch, is_untouched
    from open_rows
    join days using (payer, partner, currency, business_day)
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

-- The others are laid end to end, and the last row has no end.
other_rows as (
    select
        row_id, day_id,
        sum(amount) over in_order - amount as first_cent,
        case when lead(row_id) over in_order is not null then sum(amount) over in_order end as stop
    from day_rows
    where is_untouched and row_id not in (select row_id from equals)
    window in_order as (partition by day_id order by settlement_batch, row_id)
),

other_credits as (
    select record_id, day_id, basis, sum(amount) over in_order as stop, stop - amount as first_cent
    from credits
    where record_id not in (select record_id from equals)
    window in_order as (partition by day_id order by record_id)
),

shared_out as (
    select
        record_id, row_id, basis,
        least(coalesce(other_rows.stop, other_credits.stop), other_credits.stop)
            - greatest(other_rows.first_cent, other_credits.first_cent) as amount
    from other_credits
    join other_rows using (day_id)
)

select
    record_id, row_id, case when basis is null then 'payee' else 'payer_rule' end as method, basis,
    amount
from (select * from equals union all select * from shared_out where amount > 0)
anti join (select * from work.decided_pairs where not is_linked) using (record_id, row_id);
