"""The rows of the reconciliation that an asker sees, and the evidence of one of them."""

from dataclasses import dataclass
from typing import NamedTuple

from lastro.core.errors import RefusedError
from lastro.evidence.arithmetic import with_arithmetic
from lastro.evidence.explanation import explain_row, find_row
from lastro.evidence.hashes import with_hashes
from lastro.evidence.listing import Days
from lastro.evidence.scoped.names import without_shared_names
from lastro.evidence.scoped.ownership import (
    lines_paid_to_asker,
    lines_undone_for_asker,
    own_accounts,
)
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.slices import ROW_COLUMNS, narrowed
from lastro.evidence.totals import IS_UNKNOWN, OWN_PARTS
from lastro.lake.engine import among, literal
from lastro.review.decisions import ROW_KEY

STATUSES = (
    *("difference", "missing_credit", "unmatched", "awaiting_statement", "reconciled"),
    *("paid_per_provider", "in_provider_balance", "carried_forward", "diverted", "returned"),
)
# Besides a status: the rows whose difference is in the total, and those whose credit is unknown.
# One that lies partly outside the days asked for has no payable, and is among the latter.
STATUS_GROUPS = {
    "pending": "difference <> 0",
    "unknown": f"({IS_UNKNOWN} or payable is null)",
}
SORTS = ("due_date", "partner", "settlement_batch", "expected", "confirmed", "difference", "status")

_FOUND = f"""
    create or replace table work.found_rows as
    select rows.*, name, {OWN_PARTS}
    from gold.fact_reconciliation as rows
    left join gold.dim_partner using (partner)
    where {{where}}
"""
_TOTALS = f"""
    select
        currency, count(*) as rows, sum(expected) as expected,
        sum(confirmed) as confirmed, sum(own_confirmed) as own_confirmed,
        sum(difference) as difference, sum(own_difference) as own_difference,
        count(*) filter ({STATUS_GROUPS["unknown"]}) as unknown
    from work.found_rows
    group by currency
    order by currency
"""
_SEARCHED = (
    "concat_ws(chr(31), provider, settlement_batch, partner, name, expected, confirmed, difference)"
)


class RowKey(NamedTuple):
    """`provider` and `currency` are needed only where several rows share the other two."""

    batch: str
    partner: str
    provider: str | None = None
    currency: str | None = None


@dataclass(frozen=True)
class RowFilter:
    """`search` looks in the provider, the batch, the partner and the amounts."""

    status: str | None = None
    partner: str | None = None
    provider: str | None = None
    currency: str | None = None
    search: str | None = None
    days: Days | None = None
    sort: str = "due_date"
    descending: bool = True


def find_rows(reader: Reader, wanted: RowFilter, offset: int = 0, limit: int | None = None) -> Row:
    """Some `rows`, with the `count` of all that fit and their `totals` by currency."""
    if wanted.sort not in SORTS:
        raise RefusedError(f"sort by one of {', '.join(SORTS)}")
    if wanted.status and wanted.status not in (*STATUSES, *STATUS_GROUPS):
        raise RefusedError(f"the status is one of {', '.join((*STATUSES, *STATUS_GROUPS))}")
    engine = reader.published.engine
    where = [reader.own_sql()]
    for name in ("partner", "provider", "currency"):
        where += [f"{name} = {literal(value)}"] if (value := getattr(wanted, name)) else []
    if wanted.status:
        where.append(STATUS_GROUPS.get(wanted.status) or among("status", [wanted.status]))
    for word in (wanted.search or "").split()[:8]:
        where.append(
            f"contains(strip_accents(lower({_SEARCHED})), strip_accents(lower({literal(word)})))"
        )
    with narrowed(reader.published, wanted.days):
        engine.execute(_FOUND.format(where=" and ".join(where)))
    order = f"{wanted.sort} {'desc' if wanted.descending else 'asc'} nulls last, {ROW_COLUMNS}"
    hidden = "exclude (unknown)" if wanted.days else ""
    query = f"select * {hidden} from work.found_rows order by {order} limit $most offset $skip"
    totals = engine.rows(_TOTALS)
    rows = engine.rows(query, most=limit, skip=offset)
    return {"count": sum(each["rows"] for each in totals), "totals": totals, "rows": rows}


def choices(reader: Reader) -> Row:
    """The partners, each with its name, and the providers that the asker has."""
    engine, own = reader.published.engine, reader.own_sql()
    partners = engine.rows(f"select partner, name from gold.dim_partner where {own} order by 1")
    providers = engine.rows(
        f"select distinct provider from gold.fact_reconciliation where {own} order by 1"
    )
    return {
        "partners": {row["partner"]: row["name"] for row in partners},
        "providers": [row["provider"] for row in providers],
    }


def own_row(reader: Reader, key: RowKey) -> Row:
    """Another company's row gets the answer that no row would."""
    return find_row(reader.published, *key, partners=reader.asker.companies)


def explanation(reader: Reader, key: RowKey, most_events: int = 0, skip: int = 0) -> Row:
    """As `lastro explain` gives it. `events` holds some of the row's, with their arithmetic.

    A piece of evidence that `is_withheld` holds other companies' money too, so only its place and
    the asker's part of it are given.
    """
    published, row = reader.published, own_row(reader, key)
    found = explain_row(published, row, max(most_events, 1))
    page = f"from work.row_transfers order by record_id limit {most_events:d} offset {skip:d}"
    events = with_arithmetic(published, row["partner"], page) if most_events else []
    evidence = [item for item in found["evidence"] if item["kind"] != "provider_event"]
    if not reader.asker.sees_all:
        evidence = own_evidence(reader, evidence)
    [names] = published.engine.rows(
        f"""select
            row_case_id({", ".join(f"${name}" for name in ROW_KEY)}) as row_id,
            (select name from gold.dim_partner where partner = $partner) as name""",
        **{name: row[name] for name in ROW_KEY},
    )
    cited = {"evidence": [{"is_withheld": False} | item for item in evidence], "events": events}
    return found | names | {part: with_originals(reader, items) for part, items in cited.items()}


def with_originals(reader: Reader, items: list[Row]) -> list[Row]:
    """Each item with its file's `sha256`, and with the file named as the asker may read it."""
    return without_shared_names(reader, with_hashes(reader.published, items))


def own_evidence(reader: Reader, evidence: list[Row]) -> list[Row]:
    accounts, lines, shown = own_accounts(reader), lines_paid_to_asker(reader), []
    for item in evidence:
        facts = item["facts"]
        withheld = item | {"detail": None, "facts": dict.fromkeys(facts), "is_withheld": True}
        match item["kind"]:
            case "contract" | "tax_rate" | "opening_debt" | "carried_event":
                shown.append(item)
            case "statement_line":
                is_own = facts["account"] in accounts or item["id"] in lines
                shown.append(item if is_own else withheld)
            case "reversed_line" | "reversal" if facts["account"] in accounts:
                shown.append(item)
            case "reversed_line" | "reversal":
                is_own = item["id"] in lines_undone_for_asker(reader)
                shown.append(withheld if is_own else withheld | {"amount": None})
            case "statement":
                shown.append(item if facts["account"] in accounts else withheld)
            case _ if reader.asker.sees(facts.get("partner")):
                shown.append(item)
            case "provider_charge" | "provider_movement":
                kinds = {"facts": facts, "detail": item["detail"]}
                shown.append(withheld | kinds | {"amount": None})
    return shown
