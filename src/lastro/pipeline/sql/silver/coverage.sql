-- One row is a span of days for which a statement shows every movement of an account.
create table silver.coverage (
    batch_id text,
    account text,
    first_day date,
    last_day date
);

with spans as (
    select *, row_number() over (order by batch_id, account, first_day, last_day) as span
    from (
        select distinct
            periods.batch_id, accounts.account,
            coalesce(periods.first_day, lines.first_day) as first_day,
            coalesce(periods.last_day, lines.last_day) as last_day
        from work.periods
        join work.accounts on accounts.batch_id = periods.batch_id and written = periods.account
        join work.statement_spans as lines
            on lines.batch_id = periods.batch_id and lines.account = accounts.account
        where is_whole and periods.batch_id not in (select batch_id from work.loads where is_held)
    )
    where first_day <= last_day
),

-- A rejected line with no account could be any account's, and one with no day any day's.
-- What followed a cut is lost, whatever its days.
gaps as (
    select spans.*, case when not is_cut then lines.date end as date
    from spans
    join work.read_lines as lines
        on lines.batch_id = spans.batch_id
        and coalesce(lines.account, spans.account) = spans.account
    where problem is not null or is_cut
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
