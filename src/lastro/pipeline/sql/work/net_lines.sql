-- One row is an accepted line that undoes no other. `amount` is what its reversals leave of `whole`.
-- One that was undone altogether stays, as zero, so that its row can still be told.
create table work.net_lines as
with undone as (
    select reversed_record_id as record_id, sum(amount) as amount
    from work.line_reversals
    group by reversed_record_id
),

-- A marked credit that fits no debit is money received, such as a chargeback that was won.
doubtful as (
    select record_id from work.marked_lines where amount < 0
    union
    select record_id from work.reversal_fits
)

select
    lines.record_id, account, date, currency, description, reference, all_descriptions,
    all_references, lines.amount as whole,
    sign_of(lines.amount) * greatest(abs(lines.amount) - coalesce(undone.amount, 0), 0) as amount,
    lines.record_id in (select record_id from doubtful) as is_doubtful
from silver.statement_lines as lines
left join undone on undone.record_id = lines.record_id
where verdict = 'accepted' and lines.record_id not in (select record_id from work.line_reversals);
