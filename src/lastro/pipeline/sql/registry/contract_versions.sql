-- One row is a version of a contract that was approved, even if it was corrected later.
create table registry.contract_versions (
    contract_version_id text,
    contract_id text,
    status text,
    valid_from date,
    valid_to date,
    currency text,
    reference_date text,
    fee_rate_ppm bigint,
    fee_fixed decimal(18,2),
    residual text,
    remainder_to text,
    refund_returns_fee boolean,
    gross_denominator bigint,
    fee_denominator bigint,
    author text,
    approver text,
    approved_at timestamptz,
    source_file text,
    source_hash text
);
