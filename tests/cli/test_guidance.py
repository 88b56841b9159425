"""What the commands tell someone who has not read the manual."""

import json

import pytest

from lastro.cli.reports import NAMES
from lastro.evidence.reports import REPORTS
from tests.books import event
from tests.cli.commands import every_command

TERMS = """contract,valid_from,partner,accounts,share,provision_rate
K1,2026-01-01,A,341/1/100,100%,6%
"""


@pytest.fixture
def run(lastro, workspace):
    return lambda *words, status=0: lastro("-w", workspace.root, *words, status=status)


def test_everything_has_help_and_no_summary_is_cut(lastro):
    for words, command in every_command().items():
        assert [each.opts for each in command.params if not each.help] == [], words
        if hasattr(command, "commands"):
            listed = lastro(*words, "-h").out.partition("Commands:")[2]
            assert listed
            assert "...\n" not in listed, words


def test_the_help_of_report_names_every_report():
    assert NAMES.split(", ") == list(REPORTS)


def test_a_workspace_named_after_the_command_is_told_where_it_goes(lastro):
    assert "before the command" in lastro("cases", "list", "-w", "books", status=2).err


def test_zeros_from_no_data_say_so(run):
    assert "No provider's event has been received yet" in run("run").out
    assert run("report").out == run("report", "summary").out


def test_each_step_names_the_one_that_is_really_next(run, books):
    (books.workspace.root / "lastro.toml").write_text("four_eyes = false\n")
    drafted = run("contracts", "import", books.write(TERMS, "terms.csv")).out
    assert drafted.endswith("Next: lastro contracts approve --all\n")
    events = books.write(json.dumps(event()), "events.jsonl")
    assert "Next: lastro contracts approve --all" in run("ingest", events).out
    assert run("run").out.endswith("Next: lastro report quarantine\n")


def test_an_account_that_is_no_partners_is_pointed_out(run, books):
    ingest = ("ingest", books.write("date,amount\n2026-07-13,1.00\n", "bank.csv"), "--account")
    assert run(*ingest, "341/1/10").err == ""
    run("contracts", "import", books.write(TERMS, "terms.csv"))
    assert "no partner has the account 341/1/10," in run(*ingest, "341/1/10").err
    assert run(*ingest, "341/0001/10-0").err == ""


def test_records_held_for_their_schema_are_not_offered_for_a_decision(run, books):
    for name, last in (("one.csv", ",reference"), ("other.csv", "")):
        rows = f"account,date,amount{last}\n341/1/100,2026-07-13,1.00{last}\n"
        run("ingest", books.write(rows, name))
    run("run")
    listed = run("cases", "list").out
    assert "lastro schemas approve --all" in listed
    assert "accept" not in listed
