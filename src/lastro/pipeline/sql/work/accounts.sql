-- One row is an account as a statement writes it, and the account that it is read as.
create table work.accounts (
    batch_id text,
    written text,
    account text,
    family text  -- the fullest spelling of the account, by which lines are compared
);
