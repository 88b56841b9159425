"""Reading a file as `ingest` would, without a workspace."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from lastro.core.errors import InputError
from lastro.formats.recognition import recognise
from lastro.formats.records import Reading, ReadOptions, Record


@dataclass(frozen=True)
class Read:
    reading: Reading
    records: list[Record]

    @property
    def warnings(self):
        return list(self.reading.warnings)

    @property
    def problems(self):
        return [record.problem for record in self.records]

    @property
    def covered(self):
        """The periods that count, as text."""
        return [f"{p.first_day}..{p.last_day}" for p in self.reading.periods if p.is_whole]

    def column(self, *names):
        """These fields of each record that has no problem."""
        rows = [tuple(map(r.fields.get, names)) for r in self.records if not r.problem]
        return [row[0] for row in rows] if len(names) == 1 else rows


def read(content, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        reading = recognise(path, "file", ReadOptions(**options))
        return Read(reading, list(reading.records()))


def refusal(content, **options):
    with pytest.raises(InputError) as raised:
        read(content, **options)
    return str(raised.value)
