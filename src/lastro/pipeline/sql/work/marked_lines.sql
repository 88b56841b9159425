-- One row is a line that its code or its text marks as a reversal, and of which no person or
-- composition table has said what it is.
create table work.marked_lines as
select record_id, account, date, amount, currency, all_descriptions
from silver.statement_lines
where verdict = 'accepted' and amount <> 0
    and (
        is_reversal
        or (says_reversal(all_descriptions) and not (amount < 0 and says_tariff(all_descriptions)))
    )
    and record_id not in (
        select record_id from work.decided_reversals
        union all
        select reversed_record_id from work.decided_reversals where reversed_record_id is not null
        union all
        select record_id from work.decided_pairs where is_linked
        union all
        select record_id from work.composed_parts
    );
