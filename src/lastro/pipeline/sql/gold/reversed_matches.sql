-- One row is a statement line that was undone, in whole or in part, and a row of the reconciliation
-- that it pays or would have paid.
create table gold.reversed_matches (
    record_id bigint,
    provider text,
    settlement_batch text,
    partner text,
    currency text
);

select record_id, provider, settlement_batch, partner, currency
from work.reversed_rows
join work.batch_rows using (row_id);
