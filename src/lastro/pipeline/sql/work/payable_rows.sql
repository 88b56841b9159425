-- One row is a batch row with its matched lines, the debt that it takes over, and what is payable.
create table work.payable_rows as
with matched as (
    select
        provider, settlement_batch, partner, currency,
        sum(amount) as matched,
        sum(case when amount < 0 then amount end) as debited
    from gold.matches
    group by provider, settlement_batch, partner, currency
),

queued as (
    select
        batch.*,
        matched,
        coalesce(expected < 0 and debited = expected, false) as pays_itself,
        coalesce(debited is not null and (expected < 0 or matched < 0), false) as is_debited,
        dense_rank() over (order by batch.provider, batch.partner, batch.currency) as debtor,
        row_number() over (order by due_date, batch.settlement_batch, row_id) as turn
    from work.batch_rows as batch
    left join matched
        on matched.provider = batch.provider
        and matched.settlement_batch = batch.settlement_batch
        and matched.partner = batch.partner
        and matched.currency = batch.currency
),

-- A debit for the whole debt ends a spell, and the next row starts with none.
spells as (
    select
        *,
        count(case when is_debited and not pays_itself then 1 end) over (
            partition by debtor order by turn rows between unbounded preceding and 1 preceding
        ) as spell
    from queued
),

running as (
    select
        *,
        coalesce(sum(case when pays_itself then 0 else expected end) over (
            partition by debtor, spell order by turn rows between unbounded preceding and 1 preceding
        ), 0) as owed_before
    from spells
),

-- All that was owed up to its highest point has been paid out, so the debt is the fall since then.
carried as (
    select
        *,
        owed_before - max(owed_before) over (partition by debtor, spell order by turn) as carried_in
    from running
)

select
    *,
    case
        when pays_itself then expected
        when is_debited then expected + carried_in
        else greatest(expected + carried_in, 0)
    end as payable
from carried;
