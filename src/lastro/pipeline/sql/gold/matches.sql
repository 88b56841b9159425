-- One row is the part of a statement line that pays a row of the reconciliation.
create table gold.matches (
    record_id bigint,
    provider text,
    settlement_batch text,
    partner text,
    currency text,
    amount decimal(18,2),
    method text,  -- link, composition, identifier, payer_rule or payee
    basis text  -- the decision, the line of the composition table, or the payer rule
);

select record_id, provider, settlement_batch, partner, currency, amount, method, basis
from work.all_matches
join work.batch_rows using (row_id);
