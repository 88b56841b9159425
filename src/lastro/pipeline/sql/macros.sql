-- Reading text as typed values, and saying why it cannot be. A value that fails is null.

-- Casts round and take exponents, so a pattern comes first. Exactly three decimals are refused
-- even as zeros, since 25.000 is how Brazil writes twenty-five thousand.
create macro as_money(value) as case
    when fits(value, '[+-]?0*[0-9]{1,11}(\.[0-9]{1,2}|\.[0-9]{2}00+)?')
    then try_cast(value as decimal(18, 2))
end;

create macro as_date(value) as case
    when fits(value, '(19|20|21)[0-9]{2}-[0-9]{2}-[0-9]{2}') then try_cast(value as date)
end;

create macro as_whole(value) as case
    when fits(value, '[0-9]{1,18}(\.0{1,2})?') then try_cast(value as bigint)
end;

create macro as_count(value) as case
    when fits(value, '0*[1-9][0-9]{0,3}(\.0{1,2})?') then try_cast(value as int)
end;

create macro as_currency(value) as case when fits(value, '[A-Za-z]{3}') then upper(value) end;

create macro missing(field) as 'missing_field:' || field || ' is missing';

create macro invalid(what, field, value, why) as
    'invalid_' || what || ':' || field || ' "' || left(value, 60) || '" ' || why;

create macro bad_amount(field, value) as invalid('amount', field, value, case
    when fits(value, '[+-]?[0-9]+\.[0-9]{2}0')
        then 'is ambiguous: write two decimals, and no mark before the thousands'
    when fits(value, '[+-]?[0-9]+\.[0-9]{2}0*[1-9][0-9]*') then 'has a fraction of a cent'
    when fits(value, '[+-]?[0-9]+(\.[0-9]+)?') then 'is not below 100 billion'
    else 'is not an amount such as 1234.56'
end);

create macro bad_date(field, value) as
    invalid('date', field, value, 'is not a date such as 2026-01-31');

create macro bad_currency(value) as
    invalid('field', 'currency', value, 'is not a code such as BRL');

create macro schema_pending() as
    'schema_pending:the fields of its source changed: see `lastro schemas list`';

create macro reason_of(problem) as left(problem, instr(problem, ':') - 1);

create macro detail_of(problem) as substr(problem, instr(problem, ':') + 1);

create macro is_reversal(type) as type in ('refund', 'chargeback', 'chargeback_reversal');

create macro agreed(value) as case when min(value) = max(value) then min(value) end;
