-- One row is an event, and how it stands after step 4. Only a `current` one may count.
create view work.standing as
select
    records.*,
    case when problem is not null then 'invalid' else coalesce(standing, 'current') end as standing,
    related_record_id,
    -- Filtering on this, and not on a join further on, spares the steps in between.
    family in (
        select family from work.records where is_reversal(type) or recipient is not null
    ) as has_linked_events
from work.records
left join work.contested on contested.record_id = records.record_id;
