-- One row is a span of days of a contract. No two overlap.
create table registry.periods (
    contract_id text,
    first_day date,
    last_day date,
    contract_version_id text  -- null where several versions claim these days
);
