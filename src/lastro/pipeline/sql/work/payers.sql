-- One row is a credit that names no row, and a payer that its text names: a provider, by a rule,
-- or the operator that pays the partner, as empty text. `business_day` is that of the rows it pays.
create table work.payers as
with credits as (
    select *
    from work.unstated_lines
    where whole > 0 and not is_doubtful and partner is not null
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
        record_id, partner, currency, date, amount, whole, rule.provider as payer,
        rule.policy_version_id as basis, rule.days_late
    from beside_rules
    where (contains(apart, rule.apart) or contains(joined, rule.joined))
        and date between coalesce(rule.valid_from, date) and coalesce(rule.valid_to, date)
    qualify row_number() over (
        partition by record_id, partner, rule.provider
        order by rule.account is null, len(rule.apart) desc, rule.policy_version_id
    ) = 1
    union all
    select record_id, partner, currency, date, amount, whole, '', null, 0 from credits where names_payee
),

dated as materialized (
    select named.* exclude (days_late), business_day - days_late as business_day
    from named
    join gold.dim_date using (date)
),

undone as (
    select dated.*, reversed_on
    from dated
    join (
        select reversed_record_id as record_id, max(date) as reversed_on
        from silver.statement_lines
        join work.line_reversals using (record_id)
        group by reversed_record_id
    ) as reversed using (record_id)
    where amount = 0
),

owed as (
    select
        case when paid_by is null then provider else '' end as payer, partner, currency,
        business_day, payable, sum(payable) over day as day_payable
    from work.payable_rows
    join gold.dim_date on dim_date.date = due_date
    where partner in (select partner from undone)
    window day as (partition by provider, partner, currency, business_day)
),

for_own_day as (
    select record_id
    from dated
    join owed using (payer, partner, currency, business_day)
    where amount in (payable, day_payable)
),

-- A credit that repeats one that was reversed pays that one's day, unless its own day expects it.
repeats as (
    select again.record_id, again.partner, again.payer, undone.business_day as first_day
    from dated as again
    join undone
        on undone.payer = again.payer
        and undone.partner = again.partner
        and undone.currency = again.currency
        and undone.whole = again.whole
    where again.amount > 0 and again.date between reversed_on and reversed_on + 10
        and (
            again.business_day = undone.business_day
            or again.record_id not in (select record_id from for_own_day)
        )
    qualify count(*) over (partition by again.record_id) = 1
        and count(*) over (partition by undone.record_id) = 1
)

select dated.* exclude (business_day), coalesce(first_day, business_day) as business_day
from dated
left join repeats using (record_id, partner, payer);
