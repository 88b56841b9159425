-- One row is a bank account that a partner has or had. A missing date leaves that end open.
create table registry.accounts (
    partner text,
    account text,
    valid_from date,
    valid_to date,
    needed_from date  -- earlier days are judged without its statement
);
