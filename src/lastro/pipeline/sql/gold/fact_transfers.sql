-- One row is what one event of an instalment moves for one partner or, with sign -1 and its
-- amounts negated, the retraction of an earlier row.
create table gold.fact_transfers (
    record_id bigint,
    provider text,
    payment_id text,
    installment int,
    type text,
    partner text,
    contract_version_id text,
    settlement_batch text,
    event_date date,
    sale_date date,
    currency text,
    gross decimal(18,2),
    fee decimal(18,2),
    tax_withheld decimal(18,2),
    expected decimal(18,2),
    provision decimal(18,2),
    revision int,
    sign int
);

select
    allocations.record_id, provider, payment_id, installment, type, allocations.partner,
    allocations.contract_version_id, settlement_batch, event_date, sale_date, currency,
    gross, allocations.fee, tax_withheld,
    gross - allocations.fee - tax_withheld as expected,
    provision, allocations.revision, allocations.sign
from changes.allocations
join changes.events on events.record_id = allocations.record_id and events.sign = allocations.sign;
