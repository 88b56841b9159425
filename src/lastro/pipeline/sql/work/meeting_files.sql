-- One row is two statements that may each show only a part of a day, and that both have some
-- amount on it. `batch_id` is the later of the two.
create table work.meeting_files as
with whole_days as (
    select
        family,
        greatest(coverage.first_day, spans.first_day + 1) as first_day,
        least(coverage.last_day, spans.last_day - 1) as last_day
    from silver.coverage
    join work.statement_spans as spans using (batch_id, account)
),

edges as (
    select distinct batch_id, family, date, currency, amount, first_day, last_day
    from work.read_lines
    join work.statement_spans using (batch_id, account, family)
    where problem is null and (date = first_day or date = last_day)
),

partial as (
    select *, count(*) over (partition by batch_id, family, date, currency) as amounts
    from edges
    where not exists (
        select 1 from whole_days
        where whole_days.family = edges.family
            and edges.date between whole_days.first_day and whole_days.last_day
    )
)

select
    later.batch_id, earlier.batch_id as earlier_batch, family, date, currency,
    count(*) < least(later.amounts, earlier.amounts) as disagree,
    count(*) = least(later.amounts, earlier.amounts) and count(*) > 1 as is_repeat
from partial as later
join partial as earlier using (family, date, currency, amount)
where earlier.batch_id < later.batch_id
    and greatest(later.first_day, earlier.first_day) = least(later.last_day, earlier.last_day)
group by later.batch_id, earlier.batch_id, family, date, currency, later.amounts, earlier.amounts;
