"""The totals of what an asker sees, and how fresh and how complete they are."""

from lastro.evidence.cases import record_cases_taken_up
from lastro.evidence.listing import Days, Request
from lastro.evidence.load_control import caveats
from lastro.evidence.published import Published
from lastro.evidence.scoped.ownership import own_sources
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.slices import narrowed, partners_of_slice, with_doubts
from lastro.evidence.totals import IS_UNKNOWN, VERDICTS, add_up, late_sources, row_gaps, summary
from lastro.pipeline.loads import Load
from lastro.store.settings import SHARED_INBOX

_COVERAGE = f"""
    select
        count(confirmed) as known,
        known + count(*) filter ({IS_UNKNOWN}) as rows,
        count(*) - rows as other_rows,
        min(due_date) filter (status = 'awaiting_statement') as awaiting_since,
        coalesce(list(distinct currency order by currency), []) as currencies
    from gold.fact_reconciliation
    where {{own}}
"""
# A record that names no partner may be anyone's.
_ANY_QUARANTINED = """
    select 1 from gold.findings
    where kind in ('conflict', 'quarantine') and (partner is null or {own})
        and not list_contains($decided, case_id)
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
    partners, gaps = reader.own(partners_of_slice(request)), _own_gaps(reader)
    total = {
        "status": "partial" if gaps else "complete",
        "currency": currency,
        **dict.fromkeys(("received", *VERDICTS, "events")),
        "allocations": sum(row["allocations"] for row in partners),
        **add_up(published, partners),
        "partial_because": gaps,
        "as_reported": [],
        "other_currencies": [c for c in _coverage(reader)["currencies"] if c != currency],
        "publication": reader.publication_id,
    }
    return with_doubts(request, total, reader.asker.companies)


def freshness(reader: Reader) -> Row:
    """Each source's last update, and of the `rows` that need a statement, how many are `known`.

    One that `is_failing` counts as late, whatever its cadence: what it holds cannot arrive.
    """
    published, zone = reader.published, reader.settings.timezone
    key, late, own = (
        ("freshness", reader.asker.companies),
        late_sources(published),
        own_sources(reader),
    )
    kept = reader.of_logs.get((*key, *late), lambda: _standing(reader))
    last_loads = reader.of_logs.get("last loads", lambda: _last_loads(published))
    sources = [
        {
            "source": source,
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
    return kept | {
        "publication": reader.publication_id,
        "published_at": publication.published_at.astimezone(zone) if publication else None,
        "sources": sources,
    }


def own_warnings(reader: Reader) -> list[str]:
    """The caveats count everyone's files and name their accounts."""
    if not reader.asker.sees_all:
        return []
    return reader.of_logs.get("caveats", lambda: list(caveats(reader.published)))


def _standing(reader: Reader) -> Row:
    total = own_summary(reader)
    known = {name: total[name] for name in ("status", "partial_because")}
    return known | _coverage(reader) | {"warnings": own_warnings(reader)}


def _coverage(reader: Reader) -> Row:
    return reader.published.engine.rows(_COVERAGE.format(own=reader.own_sql()))[0]


def _last_loads(published: Published) -> dict[str, Load]:
    return {load.source: load for load in published.loads.values() if load.status == "landed"}


def _own_gaps(reader: Reader) -> list[str]:
    published, own = reader.published, own_sources(reader) or set()
    gaps = list(row_gaps(published, reader.asker.companies))
    decided = [c["case_id"] for c in record_cases_taken_up(published) if c["state"] != "open"]
    if published.engine.rows(_ANY_QUARANTINED.format(own=reader.own_sql()), decided=["", *decided]):
        gaps.append("records in quarantine may change these figures")
    own = own | {SHARED_INBOX}  # A file there that cannot be read may be anyone's.
    return gaps + [words for source, words in late_sources(published).items() if source in own]
