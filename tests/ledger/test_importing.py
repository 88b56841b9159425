"""Imports that run at once, die half-way, or cannot write their reports."""

from itertools import count

import pytest

from lastro import ledger
from lastro.core.errors import StorageError
from lastro.ledger import importing, stages
from tests.ledger.books import ACTOR, CAPITAL, CASH, QUOTA, Books, ipl, line, records
from tests.ledger.processes import is_killed_at, run_together

REPLACING = {"loteencerra": True, "lanencerra": True}


def command(books, *arguments):
    return ["-w", books.workspace.root, "ledger", *arguments]


def test_eight_simultaneous_imports_give_eight_lots_and_eight_monthly_lines(books):
    books.set_up(QUOTA)
    days = range(1, 9)
    files = [books.save(day, line(1, day * 100, CASH, CAPITAL), line(2, day)) for day in days]
    assert run_together([command(books, "import", file) for file in files]) == [0] * 8
    lots = ledger.lots(books.ledger, "003AA")
    assert [int(lot.lote) for lot in lots] == list(days)
    assert sorted(lot.arquivo_ipl for lot in lots) == [file.name for file in files]
    assert sorted(row["FileName"] for row in records(books.monthly())) == [f.name for f in files]
    assert books.balances()[CASH] == "36.36"
    assert ledger.verify(books.ledger) == []


def test_one_file_sent_four_times_at_once_is_booked_once(books):
    books.set_up()
    file = books.save(1, line(1))
    assert sorted(run_together([command(books, "import", file)] * 4)) == [0, 1, 1, 1]
    assert books.cents() == {(1, 1, 1): 100}
    assert [row["FinalStatus"] for row in records(books.monthly())] == ["DONE"] + ["ERROR"] * 3


def test_funds_that_share_a_company_never_take_the_same_lot_number(books):
    funds = [f"00{number}BB" for number in range(6)]
    books.set_up(funds=[books.fund, *funds])
    books.write("CT32.LD", "".join(f"{fund};0001;0001\n" for fund in funds))
    uploads = [ipl(4, line(1), fund=fund) for fund in funds]
    files = [books.write(upload.name, upload.data) for upload in uploads]
    assert run_together([command(books, "import", file) for file in files]) == [0] * 6
    assert [int(lot[0]) for lot in books.lots()] == [1, 2, 3, 4, 5, 6]
    assert books.balances()[CASH] == "6.00"


def a_back_dated_replacement(books):
    books.set_up(QUOTA, **REPLACING)
    books.send(1, line(1, 100_000, CASH, CAPITAL), line(2))
    books.send(4, line(1))
    lines = line(1, 200_000, CASH, CAPITAL), line(3, 300), line(4, history="0009")
    return command(books, "import", books.save(1, *lines))


def a_refused_file(books):
    books.set_up(QUOTA, business_days_only=True)
    return command(books, "import", books.save(1, line(1)))


def a_file_in_the_inbox(books):
    books.set_up(QUOTA)
    inbox = books.folder / books.fund
    inbox.mkdir()
    file = books.save(1, line(1, 100_000, CASH, CAPITAL))
    file.rename(inbox / file.name)
    return command(books, "watch", inbox, "--once", "--settle", "0")


def outcome(books):
    """The ledger and its reports, less what tells one fund or one moment from another."""
    reports = {
        path.replace(books.fund, ""): [
            {
                k: v
                for k, v in row.items()
                if k not in ("Timestamp", "FileName", "ImportId", "Company")
            }
            for row in records(text)
        ]
        for path, text in books.files().items()
        if books.fund in path
    }
    quotas = [
        (each.date, each.quotas, each.quota_value, each.provisional) for each in books.quotas()
    ]
    return books.lots(), books.state()[1:], quotas, reports


@pytest.mark.parametrize(
    ("prepare", "steps"),
    [
        (a_back_dated_replacement, 9),
        (a_refused_file, 8),
        (a_file_in_the_inbox, 10),
    ],
)
def test_a_kill_at_any_step_then_a_retry_equals_an_undisturbed_run(any_workspace, prepare, steps):
    calm = Books(any_workspace, "CALM", "0100")
    status = run_together([prepare(calm)])
    expected = outcome(calm)
    for step in count(1):
        books = Books(any_workspace, f"K{step:02d}", f"{step:04d}")
        arguments = prepare(books)
        if not is_killed_at(step, arguments):
            break
        assert run_together([arguments]) == status
        assert outcome(books) == expected, f"killed before step {step}"
    assert step - 1 == steps
    assert ledger.verify(calm.ledger) == []


def stop_after_the_entries(books, upload):
    stages.enter(books.ledger, stages.receive(books.ledger, upload, ACTOR))


def test_the_next_import_writes_the_reports_that_a_crash_left_out(books):
    books.set_up()
    stop_after_the_entries(books, ipl(1, line(1)))
    books.send(4, line(1))
    assert len(records(books.report(1))) == 1
    assert books.send(1, line(1)).final_status == "DONE"
    assert [row["FinalStatus"] for row in records(books.monthly())] == ["DONE", "DONE"]


def test_a_refusal_that_a_crash_cut_short_does_not_outlive_its_cause(books):
    books.set_up(business_days_only=True)
    stop_after_the_entries(books, ipl(1, line(1)))
    books.set_flags(business_days_only=False)
    assert books.send(1, line(1)).final_status == "DONE"
    assert [row["FinalStatus"] for row in records(books.monthly())] == ["ERROR", "DONE"]


def test_repeating_a_command_of_several_files_ends_as_it_would_have(books):
    books.set_up(**REPLACING, lot_key="code")
    books.send(1, line(1, 100))
    stop_after_the_entries(books, ipl(4, line(1, 400)))
    books.send(1, line(1, 100))
    books.send(4, line(1, 400))
    assert books.cents() == {(1, 1, 1): 400}


def test_a_report_that_cannot_be_written_is_written_by_the_retry(books):
    books.set_up()
    obstacle = books.root / "imported" / "reports" / "003AA_202605_report.csv"
    obstacle.mkdir(parents=True)
    with pytest.raises(StorageError, match=r"report.csv cannot be written.*import it again"):
        books.send(1, line(1))
    obstacle.rmdir()
    assert books.send(1, line(1)).final_status == "DONE"
    assert len(records(books.monthly())) == 1


def test_an_outage_after_the_last_commit_says_that_the_import_had_ended(books, monkeypatch):
    def go_away(*_):
        raise StorageError("the database failed")

    books.set_up()
    monkeypatch.setattr(importing, "_result", go_away)
    with pytest.raises(StorageError, match=r"import of 003AA_20260501.IPL had ended"):
        books.send(1, line(1))
    assert [row["FinalStatus"] for row in records(books.monthly())] == ["DONE"]


def test_earlier_executions_and_originals_stay_readable_by_id(books):
    books.set_up(**REPLACING)
    first = books.send(1, line(1, 100))
    written = (books.root / "imported/reports/003AA_20260501.IPL.REPORT.csv").read_bytes()
    books.send(1, line(1, 200), line(2))
    assert ledger.import_report(books.ledger, first.import_id) == written
    assert ledger.original(books.ledger, first.import_id) == ipl(1, line(1, 100)).data


def test_a_refused_file_does_not_claim_an_earlier_imports_changes(books):
    books.set_up(**REPLACING)
    books.send(1, line(1))
    assert any(name.endswith("CHANGES.csv") for name in books.send(1, line(1, 200)).reports)
    changes = books.report(1, "CHANGES")
    assert not any(name.endswith("CHANGES.csv") for name in books.send(1, line(1, lot=2)).reports)
    assert books.report(1, "CHANGES") == changes
