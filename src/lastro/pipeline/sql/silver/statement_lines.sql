-- One row is the verdict on a received statement line.
create table silver.statement_lines (
    record_id bigint,
    batch_id text,
    account text,
    date date,
    amount decimal(18,2),
    currency text,
    description text,
    reference text,
    all_descriptions text,  -- those of every copy of the movement, one a line
    all_references text,  -- likewise
    is_reversal boolean,  -- the format's own code says so, in this copy or in one that repeats it
    verdict text,  -- accepted, duplicate or rejected
    reason text,
    detail text,
    related_record_id bigint  -- the line that it repeats
);

with typed as (
    select
        record_id, lines.batch_id, lines.account, description, reference, reversal_code,
        as_date(date) as date,
        as_money(amount) as amount,
        as_currency(currency) as currency,
        case
            when read_reason = 'unreadable_record' then 'unreadable_record:' || read_error
            when lines.account is null and read_reason is null then missing('account')
            when lines.date is null then missing('date')
            when lines.amount is null then missing('amount')
            when lines.currency is null then missing('currency')
            when as_money(lines.amount) is null then bad_amount('amount', lines.amount)
            when as_date(lines.date) is null then bad_date('date', lines.date)
            when read_reason is not null then read_reason || ':' || read_error
            when as_currency(lines.currency) is null then bad_currency(lines.currency)
            when is_held then schema_pending()
        end as problem
    from bronze.bank_statements as lines
    join work.loads on loads.batch_id = lines.batch_id
),

-- Two identical transfers in one file are two. In another file, they are the same two.
ranked as (
    select
        *,
        row_number() over (
            partition by batch_id, account, date, amount, currency, reference, description, problem
            order by record_id
        ) as twin
    from typed
),

compared as (
    select
        *,
        min(record_id) over (
            partition by account, date, amount, currency, reference, description, problem, twin
        ) as first_alike
    from ranked
),

movements as (
    select
        first_alike, one_a_line(description) as all_descriptions,
        one_a_line(reference) as all_references, bool_or(reversal_code is not null) as is_reversal
    from compared
    group by first_alike
)

select
    record_id, batch_id, account, date, amount, currency, description, reference,
    all_descriptions, all_references, is_reversal,
    case
        when problem is not null then 'rejected'
        when record_id <> first_alike then 'duplicate'
        else 'accepted'
    end as verdict,
    reason_of(problem) as reason,
    detail_of(problem) as detail,
    case when problem is null then nullif(first_alike, record_id) end as related_record_id
from compared
join movements using (first_alike);
