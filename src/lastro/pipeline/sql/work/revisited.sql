-- One row is a published event whose family, the events of one payment, must be judged again.
create table work.revisited as
with changed_periods as (
    (select * from registry.periods except select * from previous.periods)
    union all
    (select * from previous.periods except select * from registry.periods)
),

changed_recipients as (
    select * from registry.recipients except select * from previous.recipients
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
            or events.verdict = 'rejected'
            or events.type = 'fee'
        )
),

-- Any new version may bring a rule that claims them.
naming_no_contract as (
    select family
    from previous.current_events
    cross join (select 1 from changed_periods limit 1)
    where contract_id is null
),

of_other_partners as (
    select family
    from previous.current_events
    where recipient in (select recipient from changed_recipients)
)

select *
from previous.current_events
where family in (
    select family from work.typed_events
    union all
    select family from under_other_terms
    union all
    select family from naming_no_contract
    union all
    select family from of_other_partners
);
