"""One look at whether the data is arriving, and at what needs a person."""

from lastro.evidence.scoped.activity import runs
from lastro.evidence.scoped.loads import loads, sources
from lastro.evidence.scoped.reader import Reader, Row
from lastro.evidence.scoped.totals import freshness
from lastro.evidence.scoped.uncounted import quarantine_groups, wanting_terms
from lastro.pipeline.loads import count_unread


def health(reader: Reader) -> Row:
    """Counts of records are of the latest publication, and unknown before the first."""
    published, files, fresh = reader.whole(), loads(reader), freshness(reader)
    records = {
        "quarantined": sum(group["records"] for group in quarantine_groups(reader)),
        "quarantined_open": sum(group["open"] for group in quarantine_groups(reader)),
        "missing_contracts": sum(group["records"] for group in wanting_terms(reader)),
        "duplicates": sum(file["duplicate"] or 0 for file in files),
    }
    return {
        "publication": reader.publication_id,
        "coverage": {name: fresh[name] for name in ("rows", "known", "awaiting_since")},
        "loads": len(files),
        "awaiting_run": sum(file["accepted"] is None for file in files),
        "failed_files": count_unread(published.loads.values()),
        "resent_files": sum(file["status"] == "resent" for file in files),
        "pending_schemas": sum(schema.is_pending for schema in published.schemas),
        **(records if published.publication else dict.fromkeys(records)),
        "last_run": next(iter(runs(reader, 0, 1)[0]), None),
        "sources": sources(reader),
    }
