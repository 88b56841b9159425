-- One row is a person's word on an accepted line and a row that both exist.
-- Of those on the copies of one movement, the last stands.
create table work.decided_pairs as
select
    decision_id, coalesce(related_record_id, lines.record_id) as record_id, row_id, partner,
    is_linked, to_money(cents) as amount
from silver.statement_lines as lines
join registry.pairings on pairings.record_id = lines.record_id
join work.batch_rows using (provider, settlement_batch, partner)
where verdict <> 'rejected' and batch_rows.currency = pairings.currency
qualify decision_id = max(decision_id) over (
    partition by coalesce(related_record_id, lines.record_id), row_id
);
