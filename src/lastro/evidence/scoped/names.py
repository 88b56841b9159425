"""What files and sources are called for a limited asker. A name may tell of another company."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from lastro.evidence.scoped.ownership import own_loads
from lastro.evidence.scoped.reader import Reader, Row
from lastro.pipeline.loads import Load


def file_name(reader: Reader, load: Load) -> str:
    """The name that it arrived with, or its load's id if it is not the asker's alone."""
    is_shown = reader.asker.sees_all or load.id in own_loads(reader)
    return Path(load.received_as).name if is_shown else load.batch_id


def source_aliases(reader: Reader) -> dict[str, str]:
    """For each source that also serves others, the id of its first load.

    A name that Lastro gave, such as `events-jsonl`, tells nothing and needs none.
    """
    if reader.asker.sees_all:
        return {}
    published, own = reader.published, own_loads(reader)
    sent: dict[str, list[Load]] = defaultdict(list)
    for load in published.loads.values():
        if load.was_read and load.source != f"{load.kind}-{load.format}":
            sent[load.source].append(load)
    return {
        source: loads[0].batch_id
        for source, loads in sent.items()
        if any(load.id not in own for load in loads if load.id <= published.last_load)
    }


def without_shared_names(reader: Reader, rows: Iterable[Row]) -> list[Row]:
    """The rows, with the `source_file`, and a case's `group`, as the asker may read them."""
    if reader.asker.sees_all:
        return list(rows)
    own, aliases = own_loads(reader), source_aliases(reader)
    # Even an own file loses its folder, which is named after its source.
    files = {
        load.source_file: Path(load.source_file).name if load.id in own else load.batch_id
        for load in reader.published.loads.values()
        if load.source_file
    }

    def renamed(row: Row) -> Row:
        row = dict(row)
        if file := row.get("source_file"):
            # Any other is a file of contracts, whose name begins with its hash.
            row["source_file"] = files.get(file) or Path(file).name.partition("_")[0]
        if "group" in row and row["kind"] in ("conflict", "quarantine"):
            cause, _, source = row["group"].partition(":")
            row["group"] = f"{cause}:{aliases.get(source, source)}"
        return row

    return [renamed(row) for row in rows]
