-- One row is a credit that names no row, and a payer that its text names: a provider, by a rule,
-- or the operator that pays the partner, as empty text. `business_day` is that of the rows it pays.
create table work.payers as
with credits as (
    select *
    from work.unstated_lines
    where amount > 0 and partner is not null
        and record_id not in (select record_id from work.candidates where rows_that_fit = 1)
),

rules as (
    select *, words_apart(wording) as apart, words_joined(wording) as joined
    from registry.payer_rules
),

worded as (
    select *, words_apart(all_descriptions) as apart, words_joined(all_descriptions) as joined
    from credits
    where not is_payment and exists (select 1 from rules)
),

beside_rules as (
    select worded.*, rules as rule from worded join rules on rules.account = worded.account
    union all
    select worded.*, rules from worded cross join (select * from rules where account is null) as rules
),

-- A rule for the account comes before one for any, and then the longer wording.
named as (
    select
        record_id, partner, currency, date, amount, rule.provider as payer,
        rule.policy_version_id as basis, rule.days_late
    from beside_rules
    where (contains(apart, rule.apart) or contains(joined, rule.joined))
        and date between coalesce(rule.valid_from, date) and coalesce(rule.valid_to, date)
    qualify row_number() over (
        partition by record_id, partner, rule.provider
        order by rule.account is null, len(rule.apart) desc, rule.policy_version_id
    ) = 1
    union all
    select record_id, partner, currency, date, amount, '', null, 0 from credits where names_payee
)

select named.* exclude (days_late), business_day - days_late as business_day
from named
join gold.dim_date using (date);
