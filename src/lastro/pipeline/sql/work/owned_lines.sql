-- One row is an accepted statement line, and a partner who owned its account on its day, if any.
create table work.owned_lines as
select distinct
    record_id, lines.account, date, amount, currency, description, reference, partner
from silver.statement_lines as lines
left join registry.accounts
    on accounts.account = lines.account
    and lines.date between coalesce(valid_from, lines.date) and coalesce(valid_to, lines.date)
where verdict = 'accepted';
