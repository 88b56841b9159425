-- One row is the part of a statement line that pays a row, by any method.
create view work.all_matches as
select * from work.named_matches
union all
select * from work.payer_matches;
