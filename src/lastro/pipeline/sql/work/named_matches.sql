-- One row is a match by any method that names the row: all but a payer rule.
create view work.named_matches as
select * from work.stated_matches
union all
select record_id, row_id, 'identifier', null, amount
from work.candidates
where rows_that_fit = 1 and amount <> 0;
