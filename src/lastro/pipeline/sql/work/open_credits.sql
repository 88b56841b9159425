-- One row is a credit that matches nothing, and a partner who owns its account, if any.
create view work.open_credits as
select *
from work.owned_lines
where amount > 0 and record_id not in (select record_id from gold.matches);
