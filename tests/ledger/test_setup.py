from decimal import Decimal

import pytest

from lastro import ledger
from lastro.core.errors import InputError
from tests.ledger.books import ACCOUNTS, ACTOR, CAPITAL, CASH, QUOTA, Books, line


def opening(day="2026-04-30"):
    return f'opening = {{ date = {day}, balances = "opening.csv" }}\n'


def test_setting_up_again_keeps_entries_and_audits_only_what_changed(books):
    books.set_up()
    books.send(1, line(1))
    before, trail = books.state(), books.audited()
    assert books.set_up().changes == []
    assert books.audited() == trail
    result = books.set_up(lanencerra=True, open_periods=["2026-06"], accounts=[*ACCOUNTS, "8.2"])
    assert result.changes == [
        "lanencerra = true (was false)",
        "period 2026-06 opened",
        "period 2026-05 closed",
        "accounts: 1 added",
    ]
    assert books.audited()[-1][2] == {"file": "setup.toml", "changes": result.changes}
    assert books.state() == before


@pytest.mark.parametrize(
    ("accounts", "why"),
    [
        ([code for code in ACCOUNTS if code != CASH], "cannot leave the chart"),
        ([*ACCOUNTS, "1.1.1"], "line 3: account 1.1 has entries .* cannot become a parent"),
    ],
)
def test_an_account_with_entries_must_still_take_them(books, accounts, why):
    books.set_up()
    books.send(1, line(1))
    with pytest.raises(InputError, match=why):
        books.set_up(accounts=accounts, lanencerra=True)
    assert not ledger.company_options(books.ledger, "003AA").lanencerra
    assert books.balances()[CASH] == "1.00"


def test_a_quota_that_is_set_up_later_covers_the_days_before(books):
    books.set_up()
    books.send(1, line(1, 100_000, CASH, CAPITAL))
    assert books.quotas() == []
    books.set_up(QUOTA)
    [restated] = books.set_up(QUOTA + 'initial_value = "100"').restated
    assert (restated.old_value, restated.new_value) == (1, 100)
    assert books.quotas()[0].quotas == Decimal(10)


def test_a_corrected_opening_moves_later_balances_unless_a_period_is_closed(books):
    books.write("opening.csv", "account;balance\n1.1;5.00\n6.1;-5.00\n")
    books.set_up(opening())
    books.send(4, line(1, 100))
    books.write("opening.csv", "account;balance\n1.1;7.00\n6.1;-7.00\n")
    books.set_up(opening())
    assert books.balances()[CASH] == "8.00"
    with pytest.raises(InputError, match="before the first entries, which are of 2026-05-04"):
        books.set_up(opening("2026-05-04"))
    books.close("2026-05")
    books.write("opening.csv", "account;balance\n1.1;9.00\n6.1;-9.00\n")
    with pytest.raises(InputError, match="would change the closed period 2026-05"):
        books.set_up(opening(), open_periods=[])
    assert books.balances()[CASH] == "8.00"


@pytest.mark.parametrize(
    ("balances", "more", "why"),
    [
        ("1;5.00\n6.1;-5.00", opening(), r"opening.csv, line 2: account 1 is a parent"),
        ("1.1;5.00\n6.9;-5.00", opening(), r"line 3: account 6.9 is not in the chart"),
        ("1.1;5.00\n11;-5.00", opening(), r"line 3: account 1.1 appears twice"),
        ("1.1;5.00\n6.1;-5.00", opening() + QUOTA, r"line 8: .* needs the quotas outstanding"),
        ("", QUOTA.replace('"4"', '"5"'), r"line 10: liabilities: the chart has no account"),
        ("", QUOTA.replace('"6"', '"1.1"'), r"account 1.1 is in both assets and capital"),
    ],
)
def test_a_faulty_set_up_names_its_line_and_creates_nothing(workspace, balances, more, why):
    books = Books(workspace)
    books.write("opening.csv", f"account;balance\n{balances}\n")
    with pytest.raises(InputError, match=why):
        books.set_up(more)
    assert books.sql("SELECT id FROM ct_controle") == []


def test_a_layout_with_one_account_and_a_side_is_a_setting(books):
    books.set_up(
        "[companies.layout]\n"
        'date_format = "DDMMYYYY"\n'
        "date = [1, 8]\nlot = false\ndocument = false\nentry = [9, 11]\nside = 12\n"
        "account = [13, 18]\nhistory = [19, 22]\namount = [23, 30]\ntext = 31\n"
    )
    text = "04052026001D1.1   000100012345Juros\n04052026002c71    000100012345\n"
    assert books.upload(ledger.Upload("003aa_20260504.ipl", text.encode())).final_status == "DONE"
    assert books.entries() == {(1, 1, 1): (4, "1.1", "", 12345), (1, 1, 2): (4, "", "7.1", 12345)}


def test_flags_and_periods_take_effect_and_are_audited(books):
    books.set_up()
    books.send(1, line(1))
    books.set_flags(lanencerra=True)
    books.close("2026-05")
    assert books.audited()[-2:] == [
        ("controller", "ledger.flags", {"changes": ["lanencerra = true (was false)"]}),
        ("controller", "ledger.period", {"changes": ["period 2026-05 closed"]}),
    ]
    assert books.send(1, line(1, 200)).message == "Period 2026-05 is not open"
    ledger.set_periods(books.ledger, "1/1", ["2026-05"], ACTOR, is_open=True)
    assert books.send(1, line(1, 200)).replaced == 1


def test_an_unreadable_ct32_does_not_stop_a_set_up(books):
    books.write("CT32.LD", b"003AA;0001;0001\n\x81")
    assert books.set_up().created
