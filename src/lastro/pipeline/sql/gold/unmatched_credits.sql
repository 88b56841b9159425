-- One row is a credit that matches no row of the reconciliation, and why.
create table gold.unmatched_credits (
    record_id bigint,
    partner text,  -- null if the account has no owner, or several
    account text,
    date date,
    amount decimal(18,2),
    currency text,
    description text,
    reference text,
    reason text,
    suggested_batch text  -- the one open row with this amount, for a person to judge
);

with suggestions as (
    select record_id, min(settlement_batch) as suggested_batch
    from work.open_credits as credits
    join work.payable_rows as batch
        on batch.partner = credits.partner
        and batch.currency = credits.currency
        and batch.payable = credits.amount
        and credits.date between first_event_date - 5 and due_date + 30
    where matched is null
    group by record_id
    having count(*) = 1
)

select
    credits.record_id,
    agreed(partner) as partner,
    account, date, amount, currency, description, reference,
    case
        when count(partner) = 0 then 'account_has_no_partner'
        when credits.record_id in (select record_id from work.candidates) then 'names_several_rows'
        else 'names_no_row'
    end as reason,
    suggested_batch
from work.open_credits as credits
left join suggestions on suggestions.record_id = credits.record_id
group by credits.record_id, account, date, amount, currency, description, reference, suggested_batch;
