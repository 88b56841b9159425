-- One row is a part of a line that a person, or else a composition table, gives to a row.
create table work.stated_matches as
-- Links ask too much of a line only if a row went away and came back. The last word then stands.
with links as (
    select
        pairs.record_id, row_id, 'link' as method, cast(decision_id as text) as basis,
        sign_of(lines.amount) * within(
            pairs.amount,
            abs(lines.amount),
            sum(pairs.amount) over (
                partition by pairs.record_id order by decision_id desc
                rows between unbounded preceding and 1 preceding
            )
        ) as amount
    from work.owned_lines as lines
    join work.decided_pairs as pairs using (record_id, partner)
    where is_linked
),

linked as (
    select record_id, sum(abs(amount)) as amount from links group by record_id
),

parts as (
    select
        part_id, parts.record_id, row_id, parts.amount, sign_of(lines.amount) as direction,
        abs(lines.amount) - coalesce(linked.amount, 0) as line_left
    from work.owned_lines as lines
    join work.composed_parts as parts on parts.record_id = lines.record_id
    join work.batch_rows as batch
        on batch.partner = lines.partner
        and batch.currency = lines.currency
        and lower(batch.settlement_batch) = lower(parts.settlement_batch)
    left join linked on linked.record_id = lines.record_id
    where coalesce(parts.provider, batch.provider) = batch.provider
        and coalesce(parts.partner, batch.partner) = batch.partner
    qualify count(*) over (partition by part_id) = 1
),

-- A negative batch that was netted in the line leaves more of it for the others.
composed as (
    select
        record_id, row_id, 'composition', record_label(part_id),
        direction * case when amount < 0 then amount else within(
            amount,
            line_left,
            sum(amount) over (
                partition by record_id order by amount > 0, part_id
                rows between unbounded preceding and 1 preceding
            )
        ) end as amount
    from parts
    anti join work.decided_pairs using (record_id, row_id)
    where line_left > 0
)

select * from (select * from links union all select * from composed) where amount <> 0;
