-- One row is a person's last word on whether a statement line pays a row of the reconciliation.
create table registry.pairings (
    decision_id int,
    record_id bigint,
    provider text,
    settlement_batch text,
    partner text,
    currency text,
    is_linked boolean,  -- if false, no method may match the two
    cents bigint
);
