"""The files received, their sources and their schemas. A file is no single company's."""

from collections import Counter, defaultdict
from dataclasses import asdict
from datetime import date, timedelta

from lastro.core.errors import NotFoundError
from lastro.evidence.load_control import load_rows
from lastro.evidence.published import Published
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.totals import late_sources
from lastro.formats.records import EVENTS
from lastro.pipeline.loads import Load, batch_id, parse_batch_id

_KEPT = """batch_id received_as source kind format status received accepted duplicate rejected
    last_date ingested_at duration_ms schema_version sha256"""
_LAST_NOT_FORECAST = """
    select batch_id, max(event_date) as day from silver.event_totals
    where type not in ('capture', 'cancellation')
    group by batch_id
"""


def loads(reader: Reader) -> list[Row]:
    """Newest first. Verdicts are None until a run has read the load. The rows are shared."""
    published = reader.whole()
    return reader.of_logs.get("loads in full", lambda: _loads(published))


def require_load(reader: Reader, label: str) -> Load:
    if (load := reader.whole().loads.get(parse_batch_id(label) or 0)) is None:
        raise NotFoundError(f"there is no file {label}")
    return load


def sources(reader: Reader) -> list[Row]:
    """Those that have sent something or are in the settings, the late ones first.

    A resent or a failed file is no update, and an instalment yet to come is no latest record.
    """
    published, settings = reader.whole(), reader.settings.sources
    late, landed = late_sources(published), defaultdict(list)
    for load in loads(reader):
        if load["status"] not in ("failed", "resent", "withdrawn"):
            landed[load["source"]].append(load)
    reach = reader.of_logs.get("reach of sources", lambda: _last_dates(reader))
    rows = []
    for source in sorted({*landed, *settings, *late}, key=lambda s: (s not in late, s)):
        own, cadence = landed[source], settings[source].cadence if source in settings else None
        updated_at = own[0]["ingested_at"] if own else None
        rows.append(
            {
                "source": source,
                "loads": len(own),
                "updated_at": updated_at,
                "age_minutes": _minutes(published.now - updated_at) if updated_at else None,
                "cadence_minutes": _minutes(cadence) if cadence else None,
                "is_late": source in late if cadence or source in late else None,
                "is_failing": source in published.failing,
                "last_date": reach.get(source),
            }
        )
    return rows


def require_source(reader: Reader, name: str) -> None:
    published = reader.whole()
    sent = {load.source for load in published.loads.values()}
    if name not in {*sent, *published.settings.sources, *published.failing}:
        raise NotFoundError(f"there is no source {name}")


def source_names(reader: Reader) -> list[str]:
    landed = {load.source for load in reader.whole().loads.values() if load.status == "landed"}
    return sorted(landed | reader.settings.sources.keys())


def schemas(reader: Reader) -> list[Row]:
    """Those that await approval come first."""
    published = reader.whole()
    files, records = Counter[object](), Counter[object]()
    for load in (load for load in published.loads.values() if not load.is_withdrawn):
        files[load.source, load.schema_version] += 1
        records[load.source, load.schema_version] += load.records
    return [
        {
            "source": schema.source,
            "version": schema.version,
            "kind": schema.shape.kind,
            "is_pending": schema.is_pending,
            "changes": schema.change.split("; ") if schema.change else [],
            "columns": schema.shape.columns,
            "unknown_fields": schema.shape.unknown_fields,
            "loads": files[schema.source, schema.version],
            "records": records[schema.source, schema.version],
            "approver": schema.approver,
            "approved_at": schema.approved_at,
        }
        for schema in sorted(published.schemas, key=lambda s: (not s.is_pending, s.source))
    ]


def _loads(published: Published) -> list[Row]:
    received = published.loads.values()
    last_attempts = {load.received_as: load for load in received if not load.is_withdrawn}
    rows: list[Row] = []
    for load, row in zip(received, load_rows(published, published.settings.currency), strict=True):
        last = last_attempts.get(load.received_as, load)
        is_held = row["status"] == "schema_pending"
        rows.append(
            {name: row[name] for name in _KEPT.split()}
            | {
                "is_kept": load.source_file is not None,
                "error": load.error,
                "error_line": load.error_line,
                "warnings": () if load.is_withdrawn else load.warnings,
                "withdrawal": load.withdrawal and asdict(load.withdrawal),
                "schema_changes": row["detail"].split("; ") if is_held else [],
                "resent_of": batch_id(load.resent_of) if load.resent_of else None,
                "read_later_as": last.batch_id if load.error and not last.error else None,
            }
        )
    return rows[::-1]


def _last_dates(reader: Reader) -> dict[str, date]:
    past = {row["batch_id"]: row["day"] for row in reader.published.engine.rows(_LAST_NOT_FORECAST)}
    last: dict[str, date] = {}
    for load in loads(reader):
        day: date | None = load["last_date"]
        if day and load["kind"] == EVENTS and day > load["ingested_at"].date():
            day = past.get(load["batch_id"])
        if day:
            last[load["source"]] = max(day, last.get(load["source"]) or day)
    return last


def _minutes(span: timedelta) -> int:
    return max(span // timedelta(minutes=1), 0)
