-- One row is a statement line that pays more than it holds, or pays without being accepted.
-- Only a composition may net a negative batch against the others.
select matches.record_id, min(lines.amount) as line, sum(matches.amount) as matched
from gold.matches
left join silver.statement_lines as lines
    on lines.record_id = matches.record_id and verdict = 'accepted'
group by matches.record_id
having min(lines.amount) is null
    or abs(sum(case when method = 'composition' then matches.amount else 0 end))
        + sum(case when method = 'composition' then 0 else abs(matches.amount) end)
        > abs(min(lines.amount));
