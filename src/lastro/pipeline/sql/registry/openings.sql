-- One row is what a partner had at a provider, or owed it, before the first event.
create table registry.openings (
    provider text,
    partner text,
    currency text,
    balance_cents bigint,  -- null unless the provider keeps the partner's money until a payout
    debt_cents bigint,
    policy_version_id text,
    approver text,
    source_file text
);
