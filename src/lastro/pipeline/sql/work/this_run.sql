-- The one row describes the run.
create table work.this_run (
    publication_id int
);
