"""The totals of what an asker sees, and how fresh and how complete they are."""

from dataclasses import replace

from lastro.evidence.cases import record_cases_taken_up
from lastro.evidence.listing import Days, Request
from lastro.evidence.load_control import caveats
from lastro.evidence.published import Published
from lastro.evidence.scoped.names import source_aliases
from lastro.evidence.scoped.ownership import own_sources
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.slices import cut_rows, narrowed, partners_of_slice, with_doubts
from lastro.evidence.totals import (
    IS_UNKNOWN,
    VERDICTS,
    add_up,
    gaps,
    late_sources,
    row_gaps,
    summary,
)
from lastro.evidence.workings import work_out
from lastro.pipeline.loads import Load
from lastro.store.settings import SHARED_INBOX

_COVERAGE = f"""
    select
        count(confirmed) as known,
        known + count(*) filter ({IS_UNKNOWN}) as rows,
        count(*) - rows as other_rows,
        min(due_date) filter (status = 'awaiting_statement') as awaiting_since
    from gold.fact_reconciliation
    where {{own}} and currency = coalesce($currency, currency)
"""
_CURRENCIES = "select distinct currency from gold.fact_reconciliation where {own} order by currency"
_ANY_QUARANTINED = """
    select 1 from gold.findings
    where kind in ('conflict', 'quarantine') and not list_contains($decided, case_id)
        and record_id in (
            select record_id from found.quarantine_reach where partner is null or {own}
        )
    limit 1
"""


def own_summary(reader: Reader, currency: str | None = None, days: Days | None = None) -> Row:
    with narrowed(reader.published, days):
        return summary_of_slice(reader, currency or reader.settings.currency, days)


def summary_of_slice(reader: Reader, currency: str, days: Days | None) -> Row:
    """Counts of events are of everyone's, so a limited asker gets none."""
    published = reader.published
    request = Request(published, currency, days)
    if reader.asker.sees_all:
        return with_doubts(request, summary(published, currency))
    partners, reasons = reader.own(partners_of_slice(request)), _own_gaps(reader, currency)
    total = {
        "status": "partial" if reasons else "complete",
        "currency": currency,
        **dict.fromkeys(("received", *VERDICTS, "events")),
        "allocations": sum(row["allocations"] for row in partners),
        **add_up(published, partners),
        "partial_because": reasons,
        "as_reported": [],
        "other_currencies": [c for c in _currencies(reader) if c != currency],
        "publication": reader.publication_id,
    }
    return with_doubts(request, total, reader.asker.companies)


def completeness(
    reader: Reader,
    currency: str | None = None,
    days: Days | None = None,
    partner: str | None = None,
) -> Row:
    """Whether a slice is partial and why, and of its `rows` that need a statement, those `known`.

    Rows of other days, currencies or partners play no part.
    """
    if partner:
        reader.require_partner(partner)
        reader = replace(reader, asker=replace(reader.asker, companies=frozenset({partner})))
    published, companies = reader.published, reader.asker.companies

    def work() -> Row:
        with narrowed(published, days):
            found = (
                _own_gaps(reader, currency) if companies is not None else gaps(published, currency)
            )
            reasons = [*found, *cut_rows(published, days, currency, companies)]
            query = _COVERAGE.format(own=reader.own_sql())
            [coverage] = published.engine.rows(query, currency=currency)
        status = "partial" if reasons else "complete"
        return {"status": status, "partial_because": reasons} | coverage

    key = ("completeness", companies, currency, days, *late_sources(published))
    return reader.of_logs.get(key, work)


def freshness(
    reader: Reader,
    currency: str | None = None,
    days: Days | None = None,
    partner: str | None = None,
) -> Row:
    """Each source's last update, with the `completeness` of the whole or of a slice.

    One that `is_failing` counts as late, whatever its cadence: what it holds cannot arrive.
    """
    published, zone = reader.published, reader.settings.timezone
    late, own, aliases = late_sources(published), own_sources(reader), source_aliases(reader)
    key = ("currencies", reader.asker.companies)
    last_loads = reader.of_logs.get("last loads", lambda: _last_loads(published))
    sources = [
        {
            "source": aliases.get(source, source),
            "kind": load.kind if (load := last_loads.get(source)) else None,
            "updated_at": load.ingested_at.astimezone(zone) if load else None,
            "is_late": source in late,
            "is_failing": source in published.failing,
            "is_published": bool(load and load.id <= published.last_load),
        }
        for source in sorted(last_loads.keys() | late)
        if own is None or source in own
    ]
    publication = published.publication
    return completeness(reader, currency, days, partner) | {
        "currencies": reader.of_tables.get(key, lambda: _currencies(reader)),
        "warnings": own_warnings(reader),
        "publication": reader.publication_id,
        "published_at": publication.published_at.astimezone(zone) if publication else None,
        "sources": sources,
    }


def own_warnings(reader: Reader) -> list[str]:
    """The caveats count everyone's files and name their accounts."""
    if not reader.asker.sees_all:
        return []
    return reader.of_logs.get("caveats", lambda: list(caveats(reader.published)))


def _currencies(reader: Reader) -> list[str]:
    rows = reader.published.engine.rows(_CURRENCIES.format(own=reader.own_sql()))
    return [row["currency"] for row in rows]


def _last_loads(published: Published) -> dict[str, Load]:
    return {load.source: load for load in published.loads.values() if load.status == "landed"}


def _own_gaps(reader: Reader, currency: str | None) -> list[str]:
    published, own = reader.published, own_sources(reader) or set()
    found = list(row_gaps(published, reader.asker.companies, currency))
    work_out(published, "quarantine_reach")
    decided = [c["case_id"] for c in record_cases_taken_up(published) if c["state"] != "open"]
    if published.engine.rows(_ANY_QUARANTINED.format(own=reader.own_sql()), decided=["", *decided]):
        found.append("records in quarantine may change these figures")
    own = own | {SHARED_INBOX}  # A file there that cannot be read may be anyone's.
    aliases = source_aliases(reader)
    return found + [
        words.replace(f"source {source} ", f"source {aliases.get(source, source)} ", 1)
        for source, words in late_sources(published).items()
        if source in own
    ]
