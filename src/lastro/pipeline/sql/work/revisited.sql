-- One row is a published event whose family, the events of one payment, must be judged again.
create table work.revisited as
with changed_periods as (
    (select * from registry.periods except select * from previous.periods)
    union all
    (select * from previous.periods except select * from registry.periods)
),

under_other_terms as (
    select events.family
    from previous.current_events as events
    left join registry.periods
        on periods.contract_id = events.contract_id
        and events.reference_date between periods.first_day and periods.last_day
    where events.contract_id in (select contract_id from changed_periods)
        and (
            periods.contract_version_id is distinct from events.contract_version_id
            or events.reason in ('no_contract', 'overlapping_contract')
        )
),

of_new_partners as (
    select family
    from previous.current_events
    where partner in (
        select partner from registry.partners except select partner from previous.partners
    )
)

select *
from previous.current_events
where family in (
    select family from work.typed_events
    union all
    select family from under_other_terms
    union all
    select family from of_new_partners
);
