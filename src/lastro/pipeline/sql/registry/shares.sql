-- One row is a partner in a version of a contract. A weight is over that version's denominator.
create table registry.shares (
    contract_version_id text,
    position int,
    partner text,
    gross_weight bigint,
    fee_weight bigint,
    takes_gross_remainder boolean,
    takes_fee_remainder boolean,
    provision_rate_ppm bigint
);
