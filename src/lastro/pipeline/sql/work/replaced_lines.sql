-- One row is a statement line that could not be read, and that another statement makes up for.
create table work.replaced_lines as
with unread as (
    select * from work.read_lines where problem is not null and problem <> schema_pending()
),

days as (
    select batch_id, family, date, count(*) as lines
    from work.read_lines
    where date in (select date from unread)
    group by batch_id, family, date
),

-- A line with no account could be any account's, and one with no day any day's.
needs as (
    select
        record_id, unread.batch_id, spans.family, date,
        coalesce(date, first_day) as first_day, coalesce(date, last_day) as last_day
    from unread
    join work.statement_spans as spans
        on spans.batch_id = unread.batch_id
        and coalesce(unread.account, spans.account) = spans.account
),

covered as (
    select coverage.*, family
    from silver.coverage
    join work.statement_spans using (batch_id, account)
),

-- An earlier export that ends on the day may have been made before the line was.
stand_ins as (
    select record_id, needs.family, covered.first_day, covered.last_day, needs.last_day as needed_to
    from needs
    join covered on covered.family = needs.family and covered.batch_id <> needs.batch_id
    left join days as own
        on own.batch_id = needs.batch_id and own.family = needs.family and own.date = needs.date
    left join days as other
        on other.batch_id = covered.batch_id and other.family = needs.family
        and other.date = needs.date
    where covered.first_day <= needs.last_day and covered.last_day >= needs.first_day
        and (
            covered.batch_id > needs.batch_id or covered.last_day > needs.last_day
            or other.lines >= own.lines
        )
),

-- Were any day left uncovered, the first such would be one of these.
probes as (
    select record_id, family, first_day as day from needs
    union all
    select record_id, family, last_day + 1 from stand_ins where last_day < needed_to
),

lacking as (
    select record_id
    from probes
    where not exists (
        select 1 from stand_ins
        where stand_ins.record_id = probes.record_id and stand_ins.family = probes.family
            and probes.day between first_day and last_day
    )
)

select record_id from needs anti join lacking using (record_id)
union
select record_id from unread where is_cut;
