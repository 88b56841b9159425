-- One row is a partner's provision rate for a competence month, in the place of the contract's.
create table registry.tax_rates (
    partner text,
    month date,  -- its first day
    rate_ppm bigint,
    policy_version_id text,
    approver text,
    source_file text
);
