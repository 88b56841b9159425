"""Balances and quotas, as imports move them."""

from datetime import date
from decimal import Decimal

import pytest

from lastro import ledger
from lastro.core.errors import RefusedError
from lastro.ledger import stages
from tests.ledger.books import ACTOR, CAPITAL, CASH, FEES, PAYABLE, QUOTA, ipl, line, on, records

OPENING = 'opening = { date = 2026-04-30, balances = "opening.csv", quotas = "800.00000000" }\n'


def subscription(code, cents):
    return line(code, cents, CASH, CAPITAL)


def shown(books):
    return [
        (each.date.day, *(x and f"{x:f}" for x in (each.net_assets, each.quotas, each.quota_value)))
        for each in books.quotas()
    ]


def provisional(books):
    return [each.date.day for each in books.quotas() if each.provisional]


def test_balances_are_cumulative_and_include_parents(books):
    books.set_up()
    books.send(1, subscription(1, 100_000))
    books.send(5, line(1, 250, FEES, PAYABLE), line(2, 100, PAYABLE, CASH))
    assert books.balances(date(2026, 4, 30)) == {}
    assert books.balances(4) == {
        "1": "1000.00",
        "1.1": "1000.00",
        "6": "-1000.00",
        "6.1": "-1000.00",
    }
    rows = [
        tuple(map(str, vars(row).values())) for row in ledger.balances(books.ledger, "003aa", on(5))
    ]
    assert rows[:4] == [
        ("1", "Conta 1", "1000.00", "1.00", "999.00"),
        ("1.1", "Conta 1.1", "1000.00", "1.00", "999.00"),
        ("4", "Conta 4", "1.00", "2.50", "-1.50"),
        ("4.1", "Conta 4.1", "1.00", "2.50", "-1.50"),
    ]
    assert records(books.monthly())[-1]["Accounts"] == str(len(rows)) == "8"


def test_sums_beyond_64_bits_keep_every_cent(books):
    books.set_up()
    books.send(1, *(line(code, 10**17 - 1) for code in range(1, 101)))
    assert books.balances()[CASH] == "99999999999999999.00"


def test_a_back_dated_file_recomputes_the_days_after_it(books):
    books.set_up(QUOTA)
    books.send(1, subscription(1, 100_000))
    books.send(5, subscription(1, 50_000))
    books.send(6, line(1, 250, FEES, PAYABLE))
    earlier_lines = books.monthly()
    result = books.send(4, line(1, 1_000))
    assert shown(books) == [
        (1, "1000.00", "1000.00000000", "1.00000000"),
        (4, "1010.00", "1000.00000000", "1.01000000"),
        (5, "1510.00", "1495.04950495", "1.01000000"),
        (6, "1507.50", "1495.04950495", "1.00832781"),
    ]
    assert [
        (each.date.day, str(each.old_value), str(each.new_value)) for each in result.restated
    ] == [
        (5, "1.00000000", "1.01000000"),
        (6, "0.99833333", "1.00832781"),
    ]
    assert books.balances(6)[CASH] == "1510.00"
    assert books.monthly().startswith(earlier_lines)
    assert records(books.monthly())[-1]["QuotaValue"] == "1.01000000"


def test_replacing_an_earlier_days_entry_recomputes_from_that_day(books):
    books.set_up(QUOTA, loteencerra=True, lanencerra=True, lot_key="code")
    books.send(1, subscription(1, 100_000), line(2, 1_000))
    result = books.send(4, line(2, 2_000))
    assert [row[:2] for row in shown(books)] == [(1, "1000.00"), (4, "1020.00")]
    assert [each.date.day for each in result.restated] == [1]


def test_an_existing_fund_starts_from_its_opening(books):
    books.write("opening.csv", "account;balance\n1.1;1100.00\n4.1;-100.00\n6.1;-1000.00\n")
    books.set_up(OPENING + QUOTA)
    books.send(4, line(1, 800), subscription(2, 12_600))
    assert books.balances(date(2026, 4, 30))["4"] == "-100.00"
    assert books.balances(4)[CASH] == "1234.00"
    assert shown(books) == [(4, "1134.00", "900.00000000", "1.26000000")]
    cash = ledger.trial_balance(books.ledger, "003AA", date(2026, 1, 1), on(31))[1]
    assert (cash.previous_balance, cash.debits) == (Decimal("1100.00"), Decimal("134.00"))


def test_a_day_with_no_quota_takes_the_later_ones_with_it_until_mended(books):
    books.set_up(QUOTA)
    books.send(1, subscription(1, 100_000))
    result = books.send(5, line(1, 150_000, CAPITAL, CASH))
    books.send(6, subscription(1, 200_000))
    assert (result.final_status, result.quota_value) == ("DONE", None)
    assert shown(books)[1:] == [(5, "-500.00", None, None), (6, "1500.00", None, None)]
    [row] = records(books.report(5))
    assert (row["Quota"], row["Status"]) == ("ERROR", "OK")
    assert row["Message"] == "Imported — no quota: the redemptions would leave negative quotas"
    assert records(books.monthly())[1]["QuotaValue"] == "--"
    books.send(4, subscription(1, 100_000))
    assert shown(books)[-1] == (6, "2500.00", "2500.00000000", "1.00000000")


def test_a_partial_file_makes_its_day_and_later_ones_provisional(books):
    books.set_up(QUOTA)
    books.send(1, subscription(1, 100_000))
    books.send(4, line(1), line(2, history="0009"))
    books.send(5, line(1))
    assert provisional(books) == [4, 5]
    assert books.send(4, line(1), line(2)).final_status == "ERROR"
    assert provisional(books) == [4, 5]
    completion = books.send(4, line(1), line(2), complete=True)
    assert provisional(books) == []
    books.undo(completion)
    assert provisional(books) == [4, 5]


def test_a_file_that_only_failed_does_too_until_it_is_dismissed(books):
    books.set_up(QUOTA)
    done = books.send(1, subscription(1, 100_000))
    assert books.send(1, subscription(1, 100_000)).final_status == "ERROR"
    failed = books.send(4, line(1, history="0009"))
    books.send(5, line(1))
    assert [each.awaits for each in books.quotas()] == [[], ["003AA_20260504.IPL"]]
    ledger.dismiss(books.ledger, failed.import_id, ACTOR, "sent by mistake")
    assert provisional(books) == []
    assert books.audited()[-1] == ("controller", "ledger.dismiss", {"reason": "sent by mistake"})
    books.send(4, line(1, history="0009"))
    assert provisional(books) == [5]
    with pytest.raises(RefusedError, match="is in the books, and no line"):
        ledger.dismiss(books.ledger, done.import_id, ACTOR)


def test_figures_are_right_between_the_entries_stage_and_consolidation(books):
    books.set_up(QUOTA)
    books.send(1, subscription(1, 100_000))
    books.send(5, subscription(1, 50_000))
    import_id = stages.receive(books.ledger, ipl(4, line(1, 1_000)), ACTOR)
    assert provisional(books) == [5]
    stages.enter(books.ledger, import_id)
    between = books.state(), books.quotas()
    stages.consolidate(books.ledger, import_id)
    assert (books.state(), books.quotas()) == between
    assert shown(books)[-1] == (5, "1510.00", "1495.04950495", "1.01000000")
