from datetime import date
from decimal import Decimal

import pytest

from lastro.formats.ledger_setup import QuotaRules
from lastro.ledger.quota import next_quota


def quota(outstanding, net_cents, flow_cents, decimals=8, rounding="truncate", initial="1"):
    rules = QuotaRules(("1",), ("4",), ("6",), Decimal(initial), decimals, rounding)
    outstanding = outstanding and Decimal(outstanding)
    found = next_quota(rules, date(2026, 5, 4), outstanding, net_cents, flow_cents)
    return found.problem or (f"{found.value:f}", f"{found.quotas:f}")


def test_with_no_quotas_outstanding_the_value_is_the_initial_one():
    assert quota("0", 100_000, 100_000, initial="3") == ("3.00000000", "333.33333333")


def test_the_days_flow_does_not_move_the_value():
    # (1,510.00 - 500.00) / 1,000 = 1.01, and 500.00 / 1.01 = 495.0495049504...
    assert quota("1000", 151_000, 50_000) == ("1.01000000", "1495.04950495")


def test_a_redemption_is_truncated_towards_zero():
    assert quota("1000", 51_000, -50_000) == ("1.01000000", "504.95049505")


@pytest.mark.parametrize(
    ("decimals", "rounding", "value"),
    [
        (8, "truncate", "0.66666666"),
        (8, "half_up", "0.66666667"),
        (2, "truncate", "0.66"),
        (0, "half_up", "1"),
    ],
)
def test_the_value_is_cut_as_the_rules_say(decimals, rounding, value):
    assert quota("3", 200, 0, decimals, rounding) == (value, "3.00000000")


def test_an_exact_half_rounds_up():
    assert quota("8", 100, 0, 2, "half_up")[0] == "0.13"


def test_redeeming_all_net_assets_leaves_no_quotas():
    assert quota("3", 0, -200) == ("0.66666666", "0.00000000")


def test_a_large_fund_loses_no_digit():
    assert quota("1.00000001", 10**17 + 1, 0, 12)[0] == "999999990000000.109999998900"


@pytest.mark.parametrize(
    ("day", "problem"),
    [
        (("1000", -100, -100_100), "the redemptions would leave negative quotas"),
        (("0", 500, -100), "the redemptions would leave negative quotas"),
        (("1000", 0, 0), "the quota's value would not be above zero"),
        (("1000", -5, 0), "the quota's value would not be above zero"),
        ((None, 100, 0), "an earlier day has no quota"),
    ],
)
def test_a_day_that_makes_no_sense_has_no_quota(day, problem):
    assert quota(*day) == problem
