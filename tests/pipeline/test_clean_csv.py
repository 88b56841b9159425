"""A clean CSV of events is read in bulk, and gives the very rows that Python would."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from lastro.formats.recognition import recognise
from lastro.formats.records import ReadOptions
from lastro.formats.tables.reading import open_record_table, read_rows
from lastro.lake.engine import scan
from lastro.pipeline import blocks, staging
from lastro.pipeline.catalog import pipeline_engine
from lastro.pipeline.loads import Load, LoadOptions

HEADER = "payment_id,type,event_date,amount,fee,description\n"
ROW = "P1,settlement,2026-07-01,10.00,0.20,Venda\n"
ROWS = [
    ROW,
    'P2,refund,2026-02-31,-0.50,,"Liquidação, 1/2 \\ 50% 🙂"\n',
    '"007",,"2026-07-01","","0.00",""\n',
    "NULL,#fee,2026-07-01,1.00,,it's {a: 1}\n",
]


def test_the_bulk_rows_are_those_read_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "PIECE_BYTES", 300)
    file = tmp_path / "events.csv"
    file.write_bytes((HEADER + "".join(ROWS * 5)).replace("\n", "\r\n").encode("utf-8-sig"))
    given = {"status": "landed", "source": "s", "received_as": "f", "code_version": "1"}
    options = LoadOptions(constants={"provider": "o'psp", "fee": "9.00"})
    load = Load(id=1, options=options, ingested_at=datetime.now(UTC), **given)
    bulk = recognise(file, "f", ReadOptions())
    slow = read_rows(open_record_table(file, "f", ReadOptions()), ReadOptions())
    assert (bulk.clean_csv, slow.clean_csv) == (file, None)

    found = []
    with pipeline_engine() as engine:
        for reading in (replace(bulk, records=list), slow):
            staged = staging.stage(engine, load, reading, tmp_path / "staged")
            rows = f"select cast(t as text) as row from ({scan({}, staged.files)}) as t"
            found.append((engine.rows(f"{rows} order by record_id"), staged.shape))
    assert found[0] == found[1]
    assert len(found[0][0]) == 20


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROW + "\n" + ROW,
        HEADER + ROW + HEADER,
        HEADER + ROW + "Total,,,10.00,,\n",
        HEADER + ROW.replace("10.00", '"10,00"'),
        HEADER + ROW.replace("2026-07-01", "13/07/2026"),
        HEADER + ROW.replace("Venda", '"Ven\nda"'),
        HEADER + ROW.replace("Venda", "Venda, 2"),
        HEADER + ROW.replace("P1", "P1 "),
        HEADER + ROW.replace("P1", "P1\u00a0"),
        HEADER + ROW.replace("P1", '="01"'),
        HEADER.replace("amount", "Valor") + ROW,
        HEADER.replace("description", "memo") + ROW,
        "Eventos\n" + HEADER + ROW,
        (HEADER + ROWS[1][:-3] + '"\n').encode("cp1252"),
        (HEADER + ROW).encode("utf-16-le"),
    ],
)
def test_anything_unusual_is_read_row_by_row(tmp_path, content):
    file = tmp_path / "events.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert recognise(file, "f", ReadOptions()).clean_csv is None
