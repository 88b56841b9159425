-- One row is the days that a statement speaks of for an account: its period, widened to its lines.
create table work.statement_spans as
with days as (
    select batch_id, account, family, date as first_day, date as last_day
    from work.read_lines
    where account is not null
    union all
    select periods.batch_id, accounts.account, family, first_day, last_day
    from work.periods
    join work.accounts on accounts.batch_id = periods.batch_id and written = periods.account
)

select batch_id, account, family, min(first_day) as first_day, max(last_day) as last_day
from days
group by batch_id, account, family;
