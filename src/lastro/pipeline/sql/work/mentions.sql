-- One row is a line whose text has the id of one of its partner's rows, and not as a part of a
-- longer id.
create table work.mentions as
with named_in_words as (
    -- One word of the id finds the few lines that are worth a search for all of it.
    select
        row_id, provider, partner, currency, lower(settlement_batch) as id,
        coalesce(
            nullif(regexp_extract(lower(settlement_batch), '([\pL\pN_]*\pN[\pL\pN_]*)\PN*$', 1), ''),
            regexp_extract(lower(settlement_batch), '[\pL\pN_]+', 0)
        ) as word
    from work.batch_rows
    where not is_named_by_date and regexp_matches(settlement_batch, '\pL|(\pN.*){6}')
),

copies as (
    select
        record_id, partner, currency, chr(10) || lower(all_descriptions) || chr(10) as every_text,
        unnest(lines_in(lower(all_descriptions))) as wording
    from work.unstated_lines
),

-- A format that cuts a text short may cut B04-2 to B04.
line_words as (
    select *, unnest(regexp_extract_all(wording, '[\pL\pN_]+', 0)) as word
    from copies
    where not contains(
        replace(every_text, chr(10) || wording || chr(10), chr(10)), chr(10) || wording
    )
),

found as materialized (
    select distinct record_id, row_id, wording, id, provider
    from line_words
    join named_in_words using (partner, currency, word)
    where has_id(wording, id, provider)
),

inside_another as (
    select shorter.record_id, shorter.row_id, shorter.wording
    from found as shorter
    join found as longer on longer.record_id = shorter.record_id and longer.wording = shorter.wording
    where longer.id <> shorter.id and contains(longer.id, shorter.id)
        and not has_id(replace(shorter.wording, longer.id, ' '), shorter.id, shorter.provider)
)

select distinct record_id, row_id
from found
anti join inside_another using (record_id, row_id, wording);
