"""What a case points to, less the cases and the credits of companies that the asker cannot see."""

from lastro.evidence.pointers import POINTERS
from lastro.evidence.scoped.reader import Reader, Row
from lastro.lake.engine import among

_OWN_IDS = """
    select case_id from gold.findings where {own}
    union all select record_label(record_id) from gold.unmatched_credits where {own}
"""
_CREDITS = """
    select record_label(record_id) as id, date, partner, currency, amount, description
    from gold.unmatched_credits
    where {ids}
"""


def own_pointers(reader: Reader, case: Row) -> Row:
    if reader.asker.sees_all or not any(case[name] for name in POINTERS):
        return case
    query = _OWN_IDS.format(own=reader.own_sql())
    own = reader.of_tables.get(
        ("own ids", reader.asker.companies),
        lambda: {row["case_id"] for row in reader.published.engine.rows(query)},
    )
    return case | {name: [each for each in case[name] if each in own] for name in POINTERS}


def credits_named(reader: Reader, ids: list[str]) -> list[Row]:
    if not ids:
        return []
    found = reader.published.engine.rows(_CREDITS.format(ids=among("id", ids)))
    return sorted(reader.own(found), key=lambda credit: ids.index(credit["id"]))
