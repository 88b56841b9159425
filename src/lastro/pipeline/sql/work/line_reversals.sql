-- One row is a line that undoes another, or a part of it. Its `amount` is positive.
create table work.line_reversals as
with fits as (
    select
        *,
        count(*) over reversal as lines,
        min(likeness) over reversal = max(likeness) over reversal as are_alike,
        row_number() over (partition by record_id order by line_date, line_id) as place
    from work.reversal_fits
    window reversal as (partition by record_id)
),

-- Like reversals, which fit the same first line, take the lines in turn.
turns as (
    select
        record_id, date, lines, are_alike, amount = line_amount as is_whole,
        dense_rank() over (order by line_id, step, amount, wording) as queue,
        row_number() over (partition by line_id, step, amount, wording order by date, record_id)
            as turn
    from fits
    where place = 1
),

chosen as (
    select
        record_id,
        case
            when not is_whole then case when are_alike then lines end
            when are_alike or bool_or(lines = turn) over (
                partition by queue order by turn rows between current row and unbounded following
            ) then turn
        end as place
    from turns
)

select
    record_id, line_id as reversed_record_id, amount,
    case when step in (1, 4) then 'same_reference' when step = 6 then 'only_line' else 'same_words' end
        as method
from fits
join chosen using (record_id, place)
qualify sum(amount) over (partition by line_id order by date, record_id) <= line_amount
union all
select record_id, reversed_record_id, amount, 'by_hand'
from work.decided_reversals
where reversed_record_id is not null;
