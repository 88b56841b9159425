-- One row is a person's word on which statement line another one undoes.
create table registry.said_reversals (
    decision_id int,
    record_id bigint,
    reversed_record_id bigint  -- null if it undoes none
);
