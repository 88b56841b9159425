-- One row is an event that another displaces (steps 2 to 4), and the record that does.
create table work.contested as
with valid as not materialized (
    select
        *,
        case when type in ('tax_withholding', 'fee', 'adjustment') then kind end as key_kind
    from work.records
    where problem is null
),

-- Most events have no rival, and counting is far cheaper than the windows below.
crowded as (
    select family, installment, type
    from valid
    group by family, installment, type
    having count(*) > 1
),

compared as (
    select
        valid.*,
        min(record_id) over (
            partition by
                provider, payment_id, valid.installment, valid.type, event_ref, partner, version,
                kind, contract_id, order_id, method, installments, settlement_batch, currency,
                description, event_date, stated_sale_date, stated_contracting_date, due_date,
                amount, reported_fee
        ) as first_alike,
        first_value(record_id) over newest_first as first_of_top_version,
        first_value(version) over newest_first as top_version
    from valid
    join crowded
        on crowded.family = valid.family
        and crowded.installment = valid.installment
        and crowded.type = valid.type
    window newest_first as (
        partition by provider, payment_id, valid.installment, valid.type, event_ref, partner, key_kind
        order by version desc, record_id
    )
),

rivals as (
    select
        *,
        max(first_alike) over (partition by first_of_top_version, version) as last_variant
    from compared
),

judged as (
    select
        record_id,
        case
            when record_id <> first_alike then 'duplicate'
            when version < top_version then 'superseded'
            when last_variant <> first_of_top_version then 'conflict'
        end as standing,
        case
            when record_id <> first_alike then first_alike
            when record_id <> first_of_top_version then first_of_top_version
            else last_variant
        end as related_record_id
    from rivals
)

select * from judged where standing is not null;
