-- One row is a span of days for which a statement shows every movement of an account.
create table silver.coverage (
    batch_id text,
    account text,
    first_day date,
    last_day date
);

with named as (
    select batch_id, account, date from silver.statement_lines
    union all
    select batch_id, account, null from work.loads where kind = 'statement'
),

spans as (
    select
        named.batch_id, named.account,
        coalesce(covers_from, min(date)) as first_day,
        coalesce(covers_to, max(date)) as last_day
    from named
    join work.loads on loads.batch_id = named.batch_id
    where named.account is not null and not is_held
    group by named.batch_id, named.account, covers_from, covers_to
),

-- A rejected line with no account could be any account's, and one with no day any day's.
gaps as (
    select spans.*, lines.date
    from spans
    join silver.statement_lines as lines
        on lines.batch_id = spans.batch_id
        and coalesce(lines.account, spans.account) = spans.account
    where verdict = 'rejected'
),

cuts as (
    select batch_id, account, first_day - 1 as day from spans
    union
    select batch_id, account, last_day + 1 from spans
    union
    select batch_id, account, date from gaps where date between first_day and last_day
),

pieces as (
    select
        batch_id, account,
        day + 1 as first_day,
        lead(day) over (partition by batch_id, account order by day) - 1 as last_day
    from cuts
)

select batch_id, account, first_day, last_day
from pieces
where first_day <= last_day
    and not exists (
        select 1 from gaps
        where gaps.batch_id = pieces.batch_id and gaps.account = pieces.account and date is null
    );
