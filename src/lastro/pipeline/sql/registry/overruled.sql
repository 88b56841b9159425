-- One row is a record that lost a conflict by a person's decision.
create table registry.overruled (
    record_id bigint,
    winner_id bigint
);
