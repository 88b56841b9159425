-- One row is an event with its partner, and with the dates that can pick a contract version.
create view work.dated as
select
    standing.*,
    recipients.partner,
    orphans.record_id is not null as is_orphan,
    coalesce(stated_sale_date, inherited_dates.sale_date) as sale_date,
    coalesce(stated_contracting_date, inherited_dates.contracting_date) as contracting_date
from work.standing
left join work.inherited_dates on inherited_dates.record_id = standing.record_id
left join work.orphans on orphans.record_id = standing.record_id
left join registry.recipients on recipients.recipient = standing.recipient;
