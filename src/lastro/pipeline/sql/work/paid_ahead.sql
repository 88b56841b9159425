-- One row is an instalment that some recipients have been paid, while the provider says that it
-- will pay another later, as when one of them anticipates. There is no whole to split until then.
create table work.paid_ahead as
with parts as (
    select
        provider, payment_id, installment,
        max(case when type = 'settlement' then event_date end) as paid_on,
        max(case when type = 'capture' then due_date end) as due_date
    from work.standing
    where recipient is not null and standing in ('current', 'conflict')
        and (type = 'settlement' or (type = 'capture' and event_ref is null))
    group by provider, payment_id, installment, recipient
)

select provider, payment_id, installment
from parts
group by provider, payment_id, installment
having max(case when paid_on is null then due_date end) > max(paid_on);
