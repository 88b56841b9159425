"""The DuckDB query that turns received text into Bronze rows. It is the same for every format."""

import json
from functools import cache

from lastro.formats.records import FIELDS
from lastro.lake.engine import literal

_FROM_LINES = """
    select $first_number + row_number() over () - 1 as number, payload,
        cast(null as text) as fields, cast(null as text) as read_reason,
        cast(null as text) as read_error
    from (select unnest(string_split($block, chr(10))) as payload)
    qualify starts_with(payload, '{') or not regexp_full_match(payload, '\\s*')
"""
_FROM_RECORDS = """
    select cast(r[1] as bigint) as number, r[2] as payload, r[3] as fields, r[4] as read_reason,
        r[5] as read_error
    from (select from_json(unnest(string_split($block, chr(10))), '["varchar"]') as r)
"""

_BLANK = r"\s\x{a0}\x{200b}\x{feff}"
_KEY = r'([{,]\s*"[\w\\]+"\s*:\s*)'
_MONEY_KEY = r'([{,]\s*"(?:amount|fee)"\s*:\s*)'


@cache
def bronze_query(kind: str, *, from_lines: bool) -> str:
    """`$block` holds lines of JSON, or else one JSON list for each record that Python read."""
    names = FIELDS[kind]
    shape = literal(json.dumps(dict.fromkeys(names, "varchar")))
    # Known names, with whole numbers or text that has no escape and nothing to trim.
    plain = (
        rf'\{{(\s*"({"|".join(names)})"\s*:\s*'
        rf'("[^{_BLANK}\\"]([^\\"]*[^{_BLANK}\\"])?"|[0-9]+|null)\s*,?)*\}}'
    )
    given = " + ".join(f'cast(found."{name}" is not null as int)' for name in names)
    nested = " ".join(
        f"when types[{n}] in ('OBJECT', 'ARRAY', 'BOOLEAN') then '{name}'"
        for n, name in enumerate(names, start=1)
    )
    fields = ", ".join(
        f"""case when is_plain then found."{name}" else nullif(
            regexp_replace(found."{name}", '^[{_BLANK}]+|[{_BLANK}]+$', '', 'g'), ''
        ) end as "{name}" """
        for name in names
    )
    return rf"""
    with received as (
        select *, coalesce(fields, payload) as text, regexp_full_match(text, '{plain}') as is_plain
        from ({_FROM_LINES if from_lines else _FROM_RECORDS})
    ),
    -- The JSON parser would make a float of a number, so numbers are put in quotes first.
    quoted as (
        select *, case when is_plain then text else regexp_replace(
            regexp_replace(text, '{_MONEY_KEY}(-?[0-9]+\.[0-9]{{2}})0(\s*[,}}])', '\1\2\3', 'g'),
            '{_KEY}(-?[0-9][0-9.eE+-]*)', '\1"\2"', 'g'
        ) end as document
        from received
    ),
    parsed as (
        select *, try(from_json(document, {shape})) as found, try(json_keys(document)) as keys,
            case when not is_plain then try(json_type(document, {list(names)})) end as types
        from quoted
    ),
    examined as (
        select *,
            case
                when keys is null then 'the record is not valid JSON'
                when found is null then 'the record is not a JSON object'
                when len(keys) = {given} then null
                when list_unique(keys) < len(keys) then 'the record has one field twice'
            end as damage,
            case when is_plain then null {nested} end as nested_field,
            case when not is_plain and damage is null
                then list_filter(keys, lambda key: not list_contains({list(names)}, key))
            end as unknown_fields
        from parsed
    )
    select
        $first_record_id + number as record_id,
        $source_system as source_system,
        $source_file as source_file,
        cast(number as text) as source_record_id,
        cast($ingested_at as timestamptz) as ingested_at,
        $batch_id as batch_id,
        md5(payload) as payload_hash,
        cast($schema_version as int) as schema_version,
        payload,
        case when len(unknown_fields) > 0 then cast(to_json(map_from_entries(list_filter(
            map_entries(from_json(document, '"map(varchar, json)"')),
            lambda entry: list_contains(unknown_fields, entry.key)
        ))) as text) end as rescued_data,
        coalesce(read_reason, case
            when damage is not null then 'unreadable_record'
            when nested_field is not null then 'invalid_field'
        end) as read_reason,
        coalesce(read_error, damage, nested_field || ' is neither text nor a number') as read_error,
        {fields}
    from examined
    """
