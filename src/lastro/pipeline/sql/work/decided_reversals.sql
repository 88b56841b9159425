-- One row is a person's last word on what an accepted line undoes. It may have been said of a copy.
create table work.decided_reversals as
with copies as (
    select record_id as copy_id, coalesce(related_record_id, record_id) as record_id, amount
    from silver.statement_lines
    where verdict <> 'rejected'
)

select reversal.record_id, undone.record_id as reversed_record_id, abs(reversal.amount) as amount
from copies as reversal
join registry.said_reversals as said on said.record_id = reversal.copy_id
left join copies as undone on undone.copy_id = said.reversed_record_id
where said.reversed_record_id is null or undone.record_id is not null
qualify row_number() over (partition by reversal.record_id order by decision_id desc) = 1;
