-- One row is what a statement, or the user, says of the days that it covers for an account.
create table work.periods (
    batch_id text,
    account text,  -- as it is written
    first_day date,  -- both are null if only its lines tell
    last_day date,
    is_whole boolean  -- false if the file fails its own control totals
);
