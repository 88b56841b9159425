-- One row is a line, and one of the opposite amount from its day or the five before.
create table work.mirrored_lines as
with lines as (
    select record_id, account, currency, date, amount, -amount as opposite
    from silver.statement_lines
    where verdict = 'accepted' and amount <> 0
)

select later.record_id, earlier.record_id as line_id
from lines as later
join lines as earlier
    on earlier.account = later.account
    and earlier.currency = later.currency
    and earlier.amount = later.opposite
where earlier.date between later.date - 5 and later.date;
