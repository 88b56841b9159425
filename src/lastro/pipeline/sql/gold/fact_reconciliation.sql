-- One row sets what a partner should get for a settlement batch against what the bank shows.
create table gold.fact_reconciliation (
    provider text,
    settlement_batch text,
    partner text,
    currency text,
    first_event_date date,
    due_date date,
    allocations bigint,
    gross decimal(18,2),
    fees decimal(18,2),
    tax_withheld decimal(18,2),
    provision decimal(18,2),
    expected decimal(18,2),
    carried_in decimal(18,2),
    payable decimal(18,2),
    confirmed decimal(18,2),  -- null while it is unknown
    difference decimal(18,2),
    status text
);

with waiting as (
    select row_id, partner, due_date, next_business_day
    from work.payable_rows
    join gold.dim_date on dim_date.date = due_date
    where matched is null
),

days as (
    select row_id, partner, due_date as day from waiting
    union all
    select row_id, partner, next_business_day from waiting
),

account_days as (
    select row_id, day, account
    from days
    left join registry.accounts
        on accounts.partner = days.partner
        and day between coalesce(needed_from, day) and coalesce(valid_to, day)
),

uncovered as (
    select row_id
    from account_days
    where not exists (
        select 1 from silver.coverage
        where coverage.account = account_days.account and day between first_day and last_day
    )
),

with_open_credits as (
    select row_id
    from waiting
    join work.open_credits as credits
        on credits.partner = waiting.partner and credits.date between due_date and next_business_day
),

judged as (
    select
        *,
        case
            when matched = payable then 'reconciled'
            when matched is not null then 'difference'
            when payable = 0 then 'carried_forward'
            when row_id in (select row_id from uncovered) then 'awaiting_statement'
            when row_id in (select row_id from with_open_credits) then 'unmatched'
            else 'missing_credit'
        end as status
    from work.payable_rows
),

confirmed as (
    select *, case when status = 'missing_credit' then 0 else matched end as confirmed from judged
)

select
    provider, settlement_batch, partner, currency, first_event_date, due_date, allocations,
    gross, fees, tax_withheld, provision, expected, carried_in, payable, confirmed,
    confirmed - payable as difference,
    status
from confirmed;
