from datetime import date

import pytest

from lastro.core.bank_accounts import normalise_account
from lastro.core.business_days import next_business_day
from lastro.core.cnpj import normalise_cnpj
from lastro.core.money import format_cents, format_rate, parse_cents, parse_rate_ppm


@pytest.mark.parametrize(
    ("text", "cents", "shown"),
    [("25", 2500, "25.00"), ("-0.5", -50, "-0.50"), ("-0.00", 0, "0.00"), ("1.2300", 123, "1.23")],
)
def test_amounts(text, cents, shown):
    assert parse_cents(text) == cents
    assert format_cents(cents) == shown


@pytest.mark.parametrize("text", ["", "1,50", "1.005", "1e2", "NaN", "100000000000", "\u0661"])
def test_what_is_no_amount_is_never_zero(text):
    with pytest.raises(ValueError, match=r"amount|cent|billion"):
        parse_cents(text)


@pytest.mark.parametrize(("text", "ppm"), [("0%", 0), ("11.33%", 113_300), ("100%", 10**6)])
def test_rates(text, ppm):
    assert parse_rate_ppm(text) == ppm
    assert format_rate(ppm) == text


def test_a_cnpj_may_hold_letters():
    assert normalise_cnpj("11.222.333/0001-81") == "11222333000181"
    assert normalise_cnpj("12.abc.345/01de-35") == "12ABC34501DE35"
    with pytest.raises(ValueError, match="check digits"):
        normalise_cnpj("11.222.333/0001-82")


@pytest.mark.parametrize(
    "text",
    [
        "341/0001/10001-1",
        "0341/1/00100011",
        "341 0001 10001-1",
        "341.1.10001.1",
        "3410001100011",
        "0341-0001-10001-1",
    ],
)
def test_punctuation_and_leading_zeros_do_not_change_an_account(text):
    assert normalise_account(text) == "341/1/100011"


def test_branch_and_account_stay_apart():
    assert normalise_account("341/1/23") != normalise_account("341/12/3")


@pytest.mark.parametrize(
    ("day", "following"),
    [
        ("2026-10-01", "2026-10-02"),
        ("2026-10-09", "2026-10-13"),
        ("2026-02-13", "2026-02-18"),
        ("2026-06-03", "2026-06-05"),
        ("2026-11-19", "2026-11-23"),
        ("2023-11-17", "2023-11-20"),
    ],
)
def test_next_business_day(day, following):
    assert next_business_day(date.fromisoformat(day)) == date.fromisoformat(following)
