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
    select batch_id, account, null from work.periods
),

accounts as (
    select batch_id, account, min(date) as first_line, max(date) as last_line
    from named
    where account is not null and batch_id not in (select batch_id from work.loads where is_held)
    group by batch_id, account
),

spans as (
    select *, row_number() over (order by batch_id, account, first_day, last_day) as span
    from (
        select distinct
            accounts.batch_id, accounts.account,
            coalesce(first_day, first_line) as first_day,
            coalesce(last_day, last_line) as last_day
        from accounts
        left join work.periods
            on periods.batch_id = accounts.batch_id
            and coalesce(periods.account, accounts.account) = accounts.account
        where coalesce(is_whole, true)
    )
    where first_day <= last_day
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
    select span, batch_id, account, first_day - 1 as day from spans
    union
    select span, batch_id, account, last_day + 1 from spans
    union
    select span, batch_id, account, date from gaps where date between first_day and last_day
),

pieces as (
    select
        batch_id, account,
        day + 1 as first_day,
        lead(day) over (partition by span order by day) - 1 as last_day
    from cuts
)

select batch_id, account, first_day, last_day
from pieces
where first_day <= last_day
    and not exists (
        select 1 from gaps
        where gaps.batch_id = pieces.batch_id and gaps.account = pieces.account and date is null
    );
