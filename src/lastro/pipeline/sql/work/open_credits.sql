-- One row is a credit with some part that matches nothing, and a partner that it may pay, if any.
create table work.open_credits as
select lines.* replace (lines.amount - coalesce(taken.amount, 0) as amount)
from work.owned_lines as lines
left join (select record_id, sum(amount) as amount from work.all_matches group by record_id)
    as taken on taken.record_id = lines.record_id
where lines.amount > 0 and lines.amount > coalesce(taken.amount, 0);
