"""The main job, through the commands that a user types."""

import json
from datetime import date
from pathlib import Path

import pytest

from lastro.demo.worked_example import input_files
from lastro.store.workspace import Workspace
from tests.books import event

FIGURES = {
    "status": "complete",
    "currency": "BRL",
    "received": 4001,
    "accepted": 4000,
    "duplicate": 1,
    "rejected": 0,
    "events": 4000,
    "allocations": 16000,
    "gross": "100000.00",
    "fees": "2000.00",
    "tax_withheld": "0.00",
    "expected": "98000.00",
    "confirmed": "97800.00",
    "difference": "-200.00",
    "provision": "6000.00",
    "available": "92000.00",
}


@pytest.fixture
def summary(lastro):
    def read(*workspace):
        found = lastro(*workspace, "report", "summary", "--json").json
        return {name: found[name] for name in FIGURES}

    return read


# On SQLite, the demo below and the tutorial take the same path.
@pytest.mark.parametrize("any_workspace", ["postgres"], indirect=True)
def test_from_source_files_to_the_difference(any_workspace, lastro, summary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LASTRO_WORKSPACE", str(any_workspace.root))
    (tmp_path / "statements").mkdir()
    for name, text in input_files().items():
        (tmp_path / name.removeprefix("inputs/")).write_text(text)
    lastro("contracts", "import", "contracts.toml", "--as", "author")
    lastro("contracts", "approve", "--all", "--as", "approver")
    lastro("ingest", "events.jsonl")
    lastro("run")
    assert summary() == FIGURES | {"status": "partial", "confirmed": None, "difference": None}

    lastro("ingest", "statements")
    lastro("run")
    assert summary() == FIGURES

    lastro("contracts", "import", "contracts.toml")
    resent = lastro("ingest", "events.jsonl", "statements", "--json").json
    assert [load["status"] for load in resent] == ["resent"] * 5
    assert lastro("run", "--json").json["status"] == "unchanged"
    assert summary() == FIGURES
    lastro("run", "--full")
    assert summary() == FIGURES
    lastro("verify")

    explain = ("explain", "--batch", "B04", "--partner", "D", "--json")
    row = lastro(*explain).json
    names = ("expected", "confirmed", "difference", "cause", "contract_version_ids")
    assert [row[n] for n in names] == [
        "4900.00",
        "4700.00",
        "-200.00",
        "under_investigation",
        ["K1-v1"],
    ]
    bank, _, *events = row["evidence"]
    original = (any_workspace.root / bank["source_file"]).read_text().splitlines()
    assert ",4700.00," in original[int(bank["source_record_id"]) - 1]
    assert len(events) == 1000

    fee = event("fee", "200.00", settlement_batch="B04", event_date="2026-10-01")
    (tmp_path / "fee.jsonl").write_text(json.dumps(fee))
    lastro("ingest", "fee.jsonl")
    lastro("run")
    row = lastro(*explain).json
    assert (row["cause"], row["expected"]) == ("provider_fee", "4900.00")
    assert row["evidence"][2]["source_file"].endswith("fee.jsonl")


def test_the_demo_can_be_run_twice(lastro, summary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = lastro("demo").out
    for words in ("Batch B04 of psp, partner D", "-200.00", "D.csv, record 5", "Quota of 003AA"):
        assert words in shown
    assert lastro("demo", "--json").json["difference"]["difference"] == "-200.00"
    assert summary("-w", "lastro-demo") == FIGURES

    # The sample company that it leaves takes a posting.
    monkeypatch.chdir("lastro-demo")
    monkeypatch.setattr(Workspace, "today", lambda _: date(2026, 11, 30))
    lastro("ledger", "setup", "ledger/company/setup.toml")
    with Path("lastro.toml").open("a") as settings:
        settings.write(Path("ledger/company/posting.toml").read_text())
    lastro("close", "2026-07")
    lastro("ledger", "period", "close", "2026-07", "--fund", "9/1")
    assert "Next: lastro ledger period open 2026-07" in lastro("post", "2026-07", status=1).err
    lastro("ledger", "period", "open", "2026-07", "--fund", "9/1")
    posted = lastro("post", "2026-07", "--json").json["accounts"]
    assert (posted[0]["name"], posted[0]["change"]) == ("Bancos", "24500.00")
    accept = ("cases", "accept", "under_investigation:psp", "--json", "--reason")
    assert "not UTF-8" in lastro(*accept, "a\udce7\udce3o", status=1).json["error"]


def test_the_demo_refuses_a_workspace_with_real_data(books, lastro):
    books.send(event())
    assert "name a new folder" in lastro("demo", books.workspace.root, status=1).err
    assert len(books.report("loads")) == 1
