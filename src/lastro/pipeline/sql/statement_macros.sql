-- Pairs the items of a pool that have no `partner` yet, one to one, with the leading pool's items
-- that have the same `shared`. Both then have the leading item as their partner.
create macro paired(sides) as table
    select
        * exclude (place) replace (coalesce(partner, case
            when shared is not null and count(*) over pair = 2
            then max(case when leads then item end) over pair
        end) as partner)
    from (
        select
            *,
            row_number() over (
                partition by kin, pool, partner, shared, leads
                order by rival is not null, wording, coalesce(number, ''), item
            ) as place
        from query_table(sides)
    ) as placed
    window pair as (partition by kin, pool, partner, shared, place);
