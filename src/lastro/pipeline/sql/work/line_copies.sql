-- One row is a sound line that has alike lines in another file, and the `movement` that it is a
-- copy of. A movement that may repeat another has a `rival`.
create table work.line_copies as
with items as (
    select * from work.pooled_lines where record_id = item
),

pools as (
    select
        kin, pool,
        row_number() over (
            partition by kin
            order by
                count(*) - count(rival) desc, count(*) desc,
                count(distinct wording || coalesce(number, '')) desc, min(item)
        ) = 1 as leads
    from items
    group by kin, pool
),

-- The leading pool's items stand beside those of each other pool.
sides as (
    select
        kin, other.pool, own.leads, item, wording, number, rival,
        cast(null as bigint) as partner, wording || coalesce(number, '') as shared
    from items
    join pools as own using (kin, pool)
    join (select * from pools where not leads) as other using (kin)
    where own.leads or own.pool = other.pool
),

by_number as (
    select * replace (number as shared) from paired('sides')
),

by_wording as (
    select * replace (nullif(trim(wording), '') as shared) from paired('by_number')
),

named_alike as materialized (
    select *, partner is not null as is_named_alike from paired('by_wording')
),

words as (
    select distinct kin, pool, leads, item, ltrim(word, '0') as word
    from (
        select *, unnest(regexp_extract_all(wording || coalesce(number, ''), '[^ ]+', 0)) as word
        from named_alike
        where partner is null
    ) as split
),

rare_words as (
    select
        pool, word,
        max(case when leads then item end) as leading_item,
        max(case when not leads then item end) as other_item
    from words
    group by kin, pool, word
    having count(*) = 2 and bool_or(leads) and bool_or(not leads)
),

likenesses as (
    select
        pool, leading_item, other_item,
        sum(case when regexp_matches(word, '[0-9]') then 1000 else 1 end) as weight
    from rare_words
    group by pool, leading_item, other_item
),

-- Each of the two is more like the other than like any third.
closest as (
    select *
    from likenesses
    qualify count(*) over (partition by pool, leading_item order by weight desc) = 1
        and count(*) over (partition by other_item order by weight desc) = 1
),

by_words as (
    select named_alike.* replace (cast(leading_item as text) as shared)
    from named_alike
    left join (
        select pool, leading_item as item, leading_item from closest
        union all
        select pool, other_item, leading_item from closest
    ) as found using (pool, item)
),

by_order as (
    select * replace ('' as shared) from paired('by_words')
),

pairs as (
    select item, partner, is_named_alike from paired('by_order') where not leads
),

judged as (
    select
        own.item, own.kin, own.rival, partner,
        pairs.item is null as leads,
        partner is not null and (is_named_alike or disagree is not true) as is_copy
    from items as own
    left join pairs on pairs.item = own.item
    left join items as other on other.item = partner
    left join work.meeting_files as met
        on met.batch_id = greatest(own.batch_id, other.batch_id)
        and earlier_batch = least(own.batch_id, other.batch_id)
        and met.family = own.family and met.date = own.date and met.currency = own.currency
)

select
    record_id,
    case when is_copy then partner else item end as movement,
    case
        when leads then judged.rival
        when not is_copy then coalesce(partner, judged.rival, judged.kin)
    end as rival
from work.pooled_lines
join judged using (item);
