-- One row is a word that tells a line from others, for the lines that a reversal may concern.
-- `kind` is batch for a batch's id, and else name or number. Banks cut names short, so a name
-- that `is_last` in a copy's text may be the start of a longer one. It `is_glued` if a day touches it.
create table work.line_words as
with lines as (
    select record_id, all_descriptions, all_references
    from silver.statement_lines
    where verdict = 'accepted' and (
        account in (select account from work.marked_lines)
        or record_id in (
            select record_id from work.mirrored_lines union all select line_id from work.mirrored_lines
        )
    )
),

batches as (
    select distinct lower(settlement_batch) as word from work.batch_rows where not is_named_by_date
),

found as (
    select record_id, unnest(words_and_ids(all_descriptions)) as word from lines
),

-- Itaú glues a bank and branch before a name, and a day after it.
unglued as (
    select
        record_id, regexp_matches(word, '\pL[0-3]\pN/(0\pN|1[0-2])$') as is_glued,
        regexp_replace(
            regexp_replace(word, '(\pL)[0-3]\pN/(0\pN|1[0-2])$', '\1', 'g'),
            '^\pN{3}\.\pN{4}\.?(\pL+)$', '\1', 'g'
        ) as word
    from found
    anti join batches using (word)
),

last_words as (
    select
        record_id,
        unnest(regexp_extract_all(
            bare_letters(all_descriptions), '(\pL+)[ .]*(\pN\pN/\pN\pN *)?(\n|$)', 1
        )) as word
    from lines
),

-- A stub, such as the PE of `JOAO PE17/03`, is too short to tell lines apart by itself.
kinds as (
    select
        record_id, word, is_glued,
        case
            when is_glued and len(word) <= 2 then 'stub'
            when is_plain_word(word) then null
            when regexp_matches(word, '\pN') then 'number'
            else 'name'
        end as kind
    from unglued
    union all
    select record_id, word, false, 'batch'
    from (
        select record_id, word from found where not is_plain_word(word)
        union all
        select record_id, unnest(lines_in(lower(all_references))) from lines
    ) as named
    join batches using (word)
)

select
    record_id, kind, word, bool_or(is_glued) as is_glued,
    kind in ('name', 'stub') and bool_or(is_glued or ends_a_copy is not null) as is_last
from kinds
left join (select *, true as ends_a_copy from last_words) as last_words using (record_id, word)
where kind is not null
group by record_id, kind, word;
