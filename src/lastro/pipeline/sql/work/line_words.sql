-- One row is a word that tells a line from others, in an account that has a marked line.
-- `kind` is batch for a batch's id, document for another reference, and else name or number.
create table work.line_words as
with lines as (
    select record_id, all_descriptions, all_references
    from silver.statement_lines
    where verdict = 'accepted' and account in (select account from work.marked_lines)
),

batches as (
    select distinct lower(settlement_batch) as word from work.batch_rows where not is_named_by_date
),

found as (
    select record_id, unnest(words_and_ids(all_descriptions)) as word, false as is_reference
    from lines
    union all
    select record_id, unnest(lines_in(lower(all_references))), true from lines
),

kinds as (
    select
        record_id, found.word,
        case
            when not is_reference and is_plain_word(found.word) then null
            when batches.word is not null then 'batch'
            -- Banks fill the field with zeros, or with a short code for the kind of line.
            when is_reference then case when len(ltrim(found.word, '0')) >= 4 then 'document' end
            when regexp_matches(found.word, '\pN') then 'number'
            else 'name'
        end as kind
    from found
    left join batches on batches.word = found.word
)

-- Banks cut names short, each line at another letter.
select distinct
    record_id, kind,
    case kind when 'name' then left(word, 5) when 'document' then ltrim(word, '0') else word end
        as word
from kinds
where kind is not null;
