-- One row is an owned line, with what no link or composition takes of it as its amount.
create view work.unstated_lines as
select lines.* replace (lines.amount - coalesce(taken.amount, 0) as amount)
from work.owned_lines as lines
left join (select record_id, sum(amount) as amount from work.stated_matches group by record_id)
    as taken on taken.record_id = lines.record_id
where taken.amount is distinct from lines.amount;
