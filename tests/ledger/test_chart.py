import pytest

from lastro.ledger.chart import Chart

COSIF = ["1.0.0.00.00-7", "1.1.0.00.00-6", "1.1.2.00.00-2", "1.1.2.30.00-3", "1.3.0.00.00-4"]


def chart(codes):
    return Chart(dict.fromkeys(codes, "name"))


@pytest.mark.parametrize(
    ("codes", "code", "parents"),
    [
        (["1", "1.1", "1.1.5", "1.10"], "1.1.5", ["1", "1.1"]),
        (["1", "1.1", "1.1.5", "1.10"], "1.10", ["1"]),
        (["1", "1.1.5"], "1.1.5", ["1"]),
        (["1", "1.1", "10", "10.1"], "10", []),
        (["1", "11", "112", "12", "2"], "112", ["1", "11"]),
        (COSIF, "1.1.2.30.00-3", COSIF[:3]),
        (COSIF, "1.3.0.00.00-4", COSIF[:1]),
        (["1.1.0.00.00.00-2", "1.1.2.30.00.00-9"], "1.1.2.30.00.00-9", ["1.1.0.00.00.00-2"]),
    ],
)
def test_parents_are_the_accounts_whose_groups_begin_its_own(codes, code, parents):
    assert chart(codes).parents(code) == parents


def test_only_an_account_with_no_children_takes_entries():
    assert list(filter(chart(COSIF).takes_entries, COSIF)) == COSIF[3:]


def test_a_code_without_punctuation_is_spelt_as_the_chart_does():
    assert chart(COSIF).find_postable("11230003") == "1.1.2.30.00-3"


def test_a_wrong_check_digit_is_an_unknown_account():
    with pytest.raises(ValueError, match="not in the chart"):
        chart(COSIF).find("1.1.2.30.00-4")


def test_a_quota_role_may_name_a_group_that_the_chart_spells_longer_or_lacks():
    assert chart(COSIF).under("1.1") == {"1.1.2.30.00-3"}
    assert chart(["1.1", "1.2", "10.1"]).under("1") == {"1.1", "1.2"}


def test_accounts_are_ordered_by_number():
    codes = ["1", "1.2", "1.2.1", "1.10", "2"]
    assert chart(codes).in_order(sorted(codes)) == codes


@pytest.mark.parametrize("written", ["1.1.2.80.10-1", "11280101", "1128010-1"])
def test_a_cosif_code_may_lose_its_dots_and_keep_its_dash(written):
    assert Chart({"1.1.2.80.10-1": "Bancos"}).find(written) == "1.1.2.80.10-1"
