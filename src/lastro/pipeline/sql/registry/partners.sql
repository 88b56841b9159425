-- One row is an approved partner, as last approved.
create table registry.partners (
    partner text,
    name text,
    cnpj text,
    author text,
    approver text,
    approved_at timestamptz,
    source_file text,
    source_hash text
);
