"""From an upload to its reports, through a moto server and a real PostgreSQL."""

import json
from dataclasses import replace

import pytest

from lastro import ledger
from lastro.aws import handlers
from lastro.aws.runtime import Runtime
from lastro.formats import limits
from lastro.store.workspace import Workspace
from tests.aws.stack import STAGES, Stack
from tests.ledger.books import CAPITAL, CASH, QUOTA, Books, ipl, line, records
from tests.servers import free_port

MONTHLY = "relatorios/003AA_202605_report.csv"


@pytest.fixture
def stack(bucket, postgres_url, monkeypatch):
    stack = Stack(bucket, postgres_url, monkeypatch, ReportsFolder="relatorios")
    yield stack
    stack.close()


@pytest.fixture
def books(stack, postgres_url, tmp_path):
    """The same books, as a controller's own workspace reaches them."""
    settings = f'database = "{postgres_url}"\nledger_root = "s3://{stack.bucket}"\n'
    (tmp_path / "lastro.toml").write_text(settings)
    with Workspace.open(tmp_path) as workspace:
        books = Books(workspace)
        books.set_up(QUOTA)
        yield books


def send(stack, day, *lines, folder="inbox/"):
    upload = ipl(day, *lines)
    return stack.upload(folder + upload.name, upload.data)


def monthly(stack, *columns):
    return [tuple(row[column] for column in columns) for row in records(stack.read(MONTHLY))]


def dead_letters(stack):
    found = {stage: stack.receive(f"{stage}DeadLetters") for stage in STAGES}
    return {
        stage: sorted({m["Body"] for m in messages})
        for stage, messages in found.items()
        if messages
    }


def test_uploads_become_lots_quotas_and_reports(stack, books):
    send(stack, 1, line(1, 100_000, CASH, CAPITAL))
    send(stack, 4, line(1, 1_000), line(2, history="0009"))
    stack.upload("inbox/maio 2026/ação+/003aa_20260505.ipl", ipl(5, line(1, 1_000)).data)
    stack.drain()
    assert books.lots() == [("000001", "01", 1, 1), ("000002", "04", 1, 1), ("000003", "05", 1, 1)]
    assert monthly(stack, "FileName", "FinalStatus", "QuotaValue") == [
        ("003AA_20260501.IPL", "DONE", "1.00000000"),
        ("003AA_20260504.IPL", "PARTIAL", "1.01000000"),
        ("003AA_20260505.IPL", "DONE", "1.02000000"),
    ]
    ids = [each.import_id for each in ledger.imports(books.ledger)]
    written = stack.read("relatorios/003AA_20260504.IPL.REPORT.csv")
    assert written == ledger.import_report(books.ledger, ids[1]).decode()
    assert stack.keys("importError/") == ["importError/ERRO_003AA_20260504.csv"]
    passed_on = [json.loads(body) for stage, body in stack.bodies if stage != "Import"]
    assert passed_on == [{"import_id": each} for each in ids * 2]
    assert dead_letters(stack) == {}
    assert ledger.verify(books.ledger) == []


def test_a_file_from_aws_can_be_completed_from_the_command_line(stack, books):
    send(stack, 4, line(1), line(2, history="0009"))
    stack.drain()
    books.ledger = ledger.Ledger.of(books.workspace)
    assert books.send(4, line(1), line(2), complete=True).final_status == "DONE"
    assert monthly(stack, "FinalStatus") == [("PARTIAL",), ("DONE",)]
    assert stack.keys("importError/") == []


def test_warnings_and_restated_quotas_are_logged_and_can_be_shown(stack, books, caplog, lastro):
    books.set_flags(loteencerra=True, lanencerra=True)
    send(stack, 1, line(1, 100_000, CASH, CAPITAL))
    send(stack, 4, line(1, 1_000), line(2, 1_000))
    stack.drain()
    send(stack, 4, line(1, 3_000))
    stack.drain()
    import_id = ledger.imports(books.ledger)[-1].import_id
    assert f"Import {import_id}: Entries of an earlier version of this file" in caplog.text
    assert f"Import {import_id} restated the quotas of 2026-05-04" in caplog.text
    shown = lastro("-w", books.workspace.root, "ledger", "show", import_id)
    assert "Restated the quota of 2026-05-04: 1.02000000 -> 1.04000000" in shown.out
    assert "stay in the books (lot/document/entry): 000002/000001/00002" in shown.err


def test_messages_delivered_again_change_nothing(stack, books):
    uploaded = send(stack, 1, line(1, 100_000, CASH, CAPITAL))
    stack.drain(deliveries=2)
    before = books.state(), books.audited(), stack.read(MONTHLY)
    key, version = "inbox/003AA_20260501.IPL", uploaded["VersionId"]
    stack.s3.delete_object(Bucket=stack.bucket, Key=key, VersionId=version)
    for stage, body in reversed(stack.bodies):
        assert stack.invoke(stage, [{"MessageId": "late", "Body": body}]) == []
    stack.drain()
    assert (books.state(), books.audited(), stack.read(MONTHLY)) == before
    assert monthly(stack, "Message") == [("Imported 1 entries",)]


def test_the_same_bytes_uploaded_again_are_a_new_execution(stack, books):
    for _ in range(2):
        send(stack, 1, line(1))
        stack.drain()
    assert monthly(stack, "Message")[1:] == [("LOT already exists — update batch disabled",)]
    assert dead_letters(stack) == {}


def test_an_old_upload_that_comes_late_does_not_overwrite_its_correction(stack, books):
    books.set_flags(loteencerra=True, lanencerra=True)
    send(stack, 1, line(1, 999))
    stack.poll("Import")
    send(stack, 1, line(1, 100))
    stack.poll("Import")
    old, new = stack.receive("EntriesQueue")[:2]
    assert stack.invoke("Entries", [new, old]) == []
    stack.drain()
    assert books.cents() == {(1, 1, 1): 100}
    assert monthly(stack, "Message")[1][0].startswith("A newer upload of this file was already")
    assert [
        row["Status"] for row in records(stack.read("relatorios/003AA_20260501.IPL.REPORT.csv"))
    ] == ["OK"]


def test_an_overwritten_upload_is_still_read_as_it_was_announced(stack, books):
    books.set_flags(loteencerra=True, lanencerra=True)
    send(stack, 1, line(1, 999))
    send(stack, 1, line(1, 100))
    stack.drain()
    [change] = records(stack.read("relatorios/003AA_20260501.IPL.CHANGES.csv"))
    assert (change["OldValue"], change["NewValue"]) == ("9.99", "1.00")


@pytest.mark.parametrize("stage", STAGES)
def test_a_bad_message_fails_alone_and_ends_as_a_dead_letter(stack, books, stage):
    bad = sorted(["not JSON", '{"import_id": "unknown"}'])
    for body in bad:
        stack.sqs.send_message(QueueUrl=stack.names[f"{stage}Queue"], MessageBody=body)
    send(stack, 1, line(1))
    for each in STAGES:
        stack.poll(each)
    assert monthly(stack, "FinalStatus") == [("DONE",)]
    stack.drain()
    assert dead_letters(stack) == {stage: bad}
    assert monthly(stack, "FinalStatus") == [("DONE",)]


def test_a_stage_that_dies_before_passing_on_is_retried(stack, books, monkeypatch):
    def die(*_):
        raise ConnectionError

    send(stack, 1, line(1))
    for stage in STAGES[:2]:
        with monkeypatch.context() as patch:
            patch.setattr(Runtime, "pass_on", die)
            stack.poll(stage)
        assert stack.poll(stage) == 1
    stack.drain()
    assert monthly(stack, "Message") == [("Imported 1 entries",)]
    assert len(ledger.imports(books.ledger)) == 1


def test_a_dead_letter_from_an_outage_is_imported_when_sent_back(stack, books, postgres_url):
    send(stack, 1, line(1, 100_000, CASH, CAPITAL))
    stack.poll("Import")
    nowhere = f"postgresql://lastro@127.0.0.1:{free_port()}/lastro"
    stack.secrets.put_secret_value(SecretId=stack.secret, SecretString=nowhere)
    handlers.disconnect()
    stack.drain()
    [body] = dead_letters(stack)["Entries"]
    assert books.lots() == []
    stack.secrets.put_secret_value(SecretId=stack.secret, SecretString=postgres_url)
    stack.sqs.send_message(QueueUrl=stack.names["EntriesQueue"], MessageBody=body)
    stack.drain()
    assert monthly(stack, "FinalStatus") == [("DONE",)]


def test_ct32_is_looked_for_beside_the_upload_and_is_not_itself_imported(stack, books):
    stack.upload("inbox/other/CT32.LD", b"009ZZ;0001;0001")
    send(stack, 1, line(1), folder="inbox/other/")
    stack.drain()
    stack.s3.delete_object(Bucket=stack.bucket, Key="CT32.LD")
    send(stack, 4, line(1))
    stack.drain()
    assert monthly(stack, "CT32Status") == [("FUND NOT LISTED",), ("NOT FOUND",)]
    assert dead_letters(stack) == {}


def test_a_misnamed_upload_gets_an_error_file(stack, books):
    stack.upload("inbox/003AA_20260501 (1).IPL", ipl(1, line(1)).data)
    stack.drain()
    [key] = stack.keys("importError/")
    assert [row["FileName"] for row in records(stack.read(key))] == ["003AA_20260501 (1).IPL"]
    assert (books.lots(), dead_letters(stack)) == ([], {})


def test_an_upload_over_the_limit_gets_an_error_file_and_is_not_fetched(stack, books, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_BYTES", replace(limits.WHOLE_BYTES, most=10, unit=1))
    stack.upload("inbox/003AA_20260501.IPL", ipl(1, line(1)).data)
    stack.drain()
    [key] = stack.keys("importError/")
    assert "over the limit of 10" in records(stack.read(key))[0]["Message"]
    assert (stack.keys("imported/originals/"), dead_letters(stack)) == ([], {})
