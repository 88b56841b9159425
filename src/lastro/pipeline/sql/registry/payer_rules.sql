-- One row says that credits with some wording come from a provider.
create table registry.payer_rules (
    provider text,
    wording text,
    account text,  -- null for any
    days_late int,  -- business days from the due date to the credit
    valid_from date,
    valid_to date,
    policy_version_id text,
    approver text,
    source_file text
);
