-- One row is a line that was undone, in whole or in part, and a row that it pays or would have paid.
create table work.reversed_rows as
with undone as (
    select * from work.owned_lines where amount = 0 and whole <> 0
),

of_the_day as (
    select record_id, row_id, payable = whole as is_equal
    from work.payers
    join work.payable_rows as owed using (partner, currency)
    join gold.dim_date as due on due.date = due_date and due.business_day = payers.business_day
    where amount = 0 and payable > 0
        and payer = case when paid_by is null then provider else '' end
    qualify is_equal = bool_or(is_equal) over (partition by record_id)
),

-- As in matching, only the first way that finds a row counts.
ways as (
    select record_id, row_id, 1 as way
    from undone
    join work.decided_pairs using (record_id, partner)
    where is_linked
    union all
    select undone.record_id, row_id, 2
    from undone
    join work.composed_parts as parts on parts.record_id = undone.record_id
    join work.batch_rows as batch
        on batch.partner = undone.partner
        and batch.currency = undone.currency
        and lower(batch.settlement_batch) = lower(parts.settlement_batch)
    where coalesce(parts.provider, batch.provider) = batch.provider
        and coalesce(parts.partner, batch.partner) = batch.partner
    union all
    select record_id, row_id, 3 from work.candidates where amount = 0 and rows_that_fit = 1
    union all
    select record_id, row_id, 4 from of_the_day
)

select record_id, row_id
from (select * from ways qualify way = min(way) over (partition by record_id)) as found
anti join (select * from work.decided_pairs where not is_linked) using (record_id, row_id)
where record_id in (select reversed_record_id from work.line_reversals)
union
select record_id, row_id
from work.all_matches
where record_id in (select reversed_record_id from work.line_reversals);
