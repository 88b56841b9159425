"""From a saved Pagar.me reply and an OFX statement to a reconciliation, with no contract typed."""

import shlex
from pathlib import Path

import pytest

from tests.formats.bank.files import ofx, ofx_line
from tests.provider_records import as_json, payable

DOCS = Path(__file__).parents[2] / "docs" / "reference" / "providers.md"


def paid(id, day, cents, fee_cents, **changes):
    when = {"payment_date": f"2025-07-{day:02}T03:00:00Z", "settlement_id": f"sett_{day}"}
    return payable(id=id, charge_id=f"ch_{day}", amount=cents, fee=fee_cents, **when | changes)


PAYABLES = [
    paid("1", 1, 60_00, 2_00),
    paid("2", 1, 40_00, 0, recipient_id="re_b"),
    paid("3", 2, 120_00, 4_00),
    paid("4", 3, 70_00, 1_00),
    paid("5", 10, 50_00, 1_00),
    paid("6", 30, 900_00, 18_00, status="waiting_funds"),
]
CREDITS = [
    ofx_line("58.00", "20250701", "TED PAGAR.ME sett_1"),
    ofx_line("112.33", "20250702", "TED PAGAR.ME sett_2"),
    ofx_line("69.00", "20250703", "TED PAGAR.ME"),
]


def save(payables=PAYABLES, credits=CREDITS):
    Path("payables.json").write_text(as_json({"data": payables, "paging": {}}))
    Path("extrato.ofx").write_text(ofx(*credits, period=("20250701", "20250731")))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(lastro):
    return {
        f"{row['settlement_batch']}/{row['partner']}": (
            row["expected"],
            row["confirmed"],
            row["status"],
        )
        for row in lastro("report", "reconciliation", "--json").json
    }


def test_the_six_documented_commands_each_name_the_next(lastro):
    save()
    commands = DOCS.read_text(encoding="utf-8").split("```")[1].splitlines()[1:]
    assert len(commands) == 6
    said = [lastro(*shlex.split(command, comments=True)[1:]) for command in commands]
    assert [each.err for each in said] == [""] * 6
    nexts = ("ingest", "contracts draft", "contracts approve --all", "lastro run")
    assert all(words in each.out for words, each in zip(nexts, said, strict=False))
    assert 'accounts = ["341/1/100"]  # CHECK: 2 credit(s)' in said[2].out
    assert 'wording = "PAGAR.ME"' in said[2].out
    assert rows(lastro) == {
        "sett_1/re_a": ("58.00", "58.00", "reconciled"),
        "sett_1/re_b": ("40.00", None, "awaiting_statement"),
        "sett_2/re_a": ("116.00", "112.33", "difference"),
        "sett_3/re_a": ("69.00", "69.00", "reconciled"),
        "sett_10/re_a": ("49.00", "0.00", "missing_credit"),
    }


def test_a_lone_recipient_is_offered_the_lone_account(lastro):
    save(PAYABLES[2:3], CREDITS[1:2])
    lastro("init", ".")
    lastro("ingest", "payables.json", "extrato.ofx")
    assert "CHECK: the only account with a statement" in lastro("contracts", "draft").out
    lastro("contracts", "approve", "--all")
    lastro("run")
    assert rows(lastro) == {"sett_2/re_a": ("116.00", "112.33", "difference")}


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_statement_that_comes_after_the_draft_still_gives_its_account(lastro, is_approved):
    save()
    lastro("init", ".")
    lastro("ingest", "payables.json")
    lastro("contracts", "draft")
    if is_approved:
        lastro("contracts", "approve", "--all")
    lastro("ingest", "extrato.ofx")
    assert lastro("contracts", "draft", "--json").json["partners"] == ["re_a-v2"]
    assert "Awaiting approval: re_a-v2" in lastro("contracts", "draft").out
    lastro("contracts", "approve", "--all")
    lastro("run")
    found = rows(lastro)
    assert (found["sett_1/re_a"][2], found["sett_10/re_a"][2]) == ("reconciled", "missing_credit")


def test_an_account_that_nothing_suggests_is_listed_and_its_typist_cannot_approve_it(lastro):
    save(credits=CREDITS[1:2])
    lastro("init", ".")
    lastro("ingest", "payables.json", "extrato.ofx")
    said = lastro("contracts", "draft").out
    assert 'have a statement and no partner: "341/1/100"' in said
    [command] = (line for line in said.splitlines() if "contracts import" in line)
    file = Path(shlex.split(command)[-1])
    file.write_text(file.read_text().replace("accounts = []", 'accounts = ["341/1/100"]', 1))

    lastro("contracts", "import", file)
    refusal = lastro("contracts", "approve", "--all", status=1).err
    assert all(words in refusal for words in ("re_a-v2", "--as NAME", "four_eyes = false"))
    lastro("contracts", "approve", "--all", "--as", "colleague")
    lastro("run")
    assert rows(lastro)["sett_2/re_a"] == ("116.00", "112.33", "difference")
