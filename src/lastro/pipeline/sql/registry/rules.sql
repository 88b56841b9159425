-- One row is a condition of a rule by which a version claims events that name no contract.
create table registry.rules (
    contract_version_id text,
    rule int,
    conditions int,  -- how many the rule has
    field text,
    value text
);
