"""A copy that cannot be written opens for reading, and says so to a command that writes."""

import json
import shutil

import pytest

from lastro.store.files import sha256_of
from tests.books import contract, event, line
from tests.released.keeping import unpacked
from tests.released.test_stored_workspaces import as_much_as
from tests.store.bound import run_bound


@pytest.fixture
def on_a_copy(tmp_path):
    """Runs commands on a read-only copy of a folder, which they must leave as it was."""
    copy, temporary = tmp_path / "copy", tmp_path / "temporary"

    def state():
        return {p: (p.stat().st_mode, p.is_file() and sha256_of(p)) for p in copy.rglob("*")}

    def run(root, *commands):
        shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".lastro"))
        temporary.mkdir()
        for path in (copy, *copy.rglob("*")):
            path.chmod(0o555 if path.is_dir() else 0o444)
        before = state()
        outcomes = run_bound(copy, *commands, temporary=temporary)
        assert (state(), list(temporary.iterdir())) == (before, [])
        return outcomes

    return run


def test_reports_verify_and_backup_work_and_the_rest_is_refused(books, on_a_copy, tmp_path, lastro):
    books.approve(contract())
    books.send(event(), event(payment_id="P2", contract_id="K2"))
    books.bank(line("A", "58.00"))
    books.run()
    root = books.workspace.root
    assert (root / "lastro.db-wal").stat().st_size  # The last commits are in this file alone.
    case = books.report("cases")[0]["case_id"]
    reading = [
        ["report", "reconciliation", "--json"],
        ["verify"],
        ["backup", tmp_path / "books.zip"],
        ["explain", "--batch", "B1", "--partner", "A"],
        ["query", "select count(*) from gold.fact_transfers"],
        *([name, "list"] for name in ("cases", "contracts", "loads", "users")),
        ["ledger", "imports"],
    ]
    writing = [
        ["ingest", books.write(json.dumps(event(payment_id="P3")), "more.jsonl")],
        ["run"],
        ["close", "2026-07"],
        ["contracts", "import", books.write(contract("K3"), "contracts.toml")],
        ["contracts", "draft"],
        ["cases", "accept", case, "--reason", "Agreed."],
        ["loads", "withdraw", "L000001", "--reason", "Wrong."],
        ["users", "add", "reader", "--role", "director"],
        ["watch", "--once"],
        ["serve", "--port", "0"],
    ]
    outcomes = on_a_copy(root, *reading, *writing)
    for words, (status, out, err) in zip(reading + writing, outcomes, strict=True):
        is_refused = "copy is read-only, and this command writes" in out + err
        assert (status, is_refused) == ((1, True) if words in writing else (0, False)), (words, err)
    assert json.loads(outcomes[0][1]) == books.report("reconciliation")

    lastro("restore", tmp_path / "books.zip", tmp_path / "restored")
    found = lastro("-w", tmp_path / "restored", *reading[0]).json
    assert found == books.report("reconciliation")


def test_one_of_an_earlier_release_is_read_as_if_it_were_migrated(on_a_copy, tmp_path):
    answers = unpacked(1, tmp_path)["answers"]
    questions = [[*question.split(), "--json"] for question in answers]
    *found, backup, verify = on_a_copy(
        tmp_path / "books", *questions, ["backup", tmp_path / "new.zip"], ["verify", "--json"]
    )
    for (question, stored), (_, out, _) in zip(answers.items(), found, strict=True):
        assert as_much_as(json.loads(out), stored) == stored, question
    assert backup[0] == 0
    verified = json.loads(verify[1])
    assert (verify[0], verified["problems"], verified["checks"]) == (0, [], 0)
    assert verified["unchecked"][0].endswith("`lastro run` first, in a copy that can be written")
