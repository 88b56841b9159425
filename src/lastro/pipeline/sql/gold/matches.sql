-- One row is the part of a statement line that pays a row of the reconciliation.
create table gold.matches (
    record_id bigint,
    provider text,
    settlement_batch text,
    partner text,
    currency text,
    amount decimal(18,2),
    method text
);

select
    candidates.record_id, provider, settlement_batch, partner, batch.currency, amount,
    'identifier' as method
from work.candidates
join work.batch_rows as batch on batch.row_id = candidates.row_id
join silver.statement_lines as lines on lines.record_id = candidates.record_id
where rows_that_fit = 1;
