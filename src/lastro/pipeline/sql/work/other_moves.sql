-- One row is a move that is not plain. They are few, and read more than once.
create table work.other_moves as
select * from work.moves where not is_plain;
