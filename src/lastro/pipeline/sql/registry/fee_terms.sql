-- One row is a fee for some payments of a version. The first that fits is charged.
create table registry.fee_terms (
    contract_version_id text,
    position int,
    method text,
    fewest_installments int,
    most_installments int,
    rate_ppm bigint,
    fixed_cents bigint
);
