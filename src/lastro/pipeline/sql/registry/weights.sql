-- One row is a share's weight in the split of one kind of amount.
create table registry.weights (
    contract_version_id text,
    basis text,  -- gross, fixed, fee or chargeback
    position int,
    weight bigint,
    denominator bigint,
    takes_remainder boolean
);
