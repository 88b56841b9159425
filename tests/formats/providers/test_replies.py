import json

import pytest

from lastro.core.errors import InputError
from tests.books import event
from tests.provider_records import (
    asaas_payment,
    asaas_refund,
    payable,
    pix,
    stripe_transaction,
)

FIRST, SECOND = payable(), payable(id="pb_2", charge_id="ch_2")
PAGES = [{"data": [FIRST], "paging": {"forward_cursor": "c"}}, {"data": [SECOND], "paging": {}}]


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps([FIRST, SECOND], indent=2).encode("utf-16"),
        json.dumps({"data": [FIRST, SECOND]}).encode("utf-8-sig"),
        json.dumps(PAGES),
        "".join(map(json.dumps, PAGES)),
        f"{json.dumps(FIRST)}\r\n{json.dumps(SECOND)}\r\n",
    ],
    ids=["utf-16", "marked", "array of pages", "pages in a row", "lines"],
)
def test_replies_read_the_same_however_they_were_saved(read, saved):
    found = read(saved)
    assert [(r.number, json.loads(r.payload)) for r in found.records] == [(1, FIRST), (2, SECOND)]
    assert (found.events("payment_id"), found.warnings) == ([("ch_1",), ("ch_2",)], "")


def test_a_webhook_is_read_as_its_subject(read):
    asaas = {"event": "PAYMENT_RECEIVED", "payment": asaas_payment()}
    stripe = {"object": "event", "data": {"object": stripe_transaction()}}
    assert read(asaas).events("payment_id") + read(stripe).events("payment_id") == [
        ("pay_1",),
        ("ch_1",),
    ]


@pytest.mark.parametrize(
    "page",
    [
        PAGES[0],
        {"hasMore": True, "data": [asaas_payment()]},
        {"has_more": True, "data": [stripe_transaction()]},
        {"parametros": {"paginacao": {"paginaAtual": 0, "quantidadeDePaginas": 2}}, "pix": [pix()]},
    ],
)
def test_one_page_of_several_says_so(read, page):
    assert "more pages follow" in read(page).warnings


def test_an_empty_reply_has_no_totals(read):
    assert read({"data": [], "paging": {}}).totals() == ("0", None, None, None)


def test_a_source_may_name_the_provider(read):
    assert read([FIRST], constants={"provider": "shop"}).events("provider") == [("shop",)]


def test_a_stray_record_is_rejected_and_not_passed_over(read):
    assert read([FIRST, 5, {"note": "x"}, pix()]).problems == [
        "the record is not a JSON object",
        "id is missing",
        "the record is from pix, in a file from pagarme",
    ]


def test_a_record_with_more_events_than_fit_is_rejected(read):
    many = asaas_payment(refunds=[asaas_refund("0.01")] * 100)
    assert "holds 101 events" in read(many).problems[0]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (json.dumps(PAGES[0])[:-40], "not valid JSON"),
        (json.dumps(FIRST) + "\n" + json.dumps(SECOND)[:-1], "line 2: .* ends too soon"),
        (json.dumps([FIRST]).replace('"fee"', '"amount"'), "the field 'amount' twice"),
        (json.dumps({"data": [{"id": "or_1", "code": "7"}]}), "its records lack fields"),
    ],
)
def test_a_reply_that_cannot_be_trusted_is_refused(read, saved, cause):
    with pytest.raises(InputError, match=cause):
        read(saved)


def test_lastros_own_events_are_not_taken_for_a_providers(read):
    own = event(object="payment", recipient_id="re_a", accrual_at="2025-06-01")
    assert read([own]).reading.format == "json"
    assert read('{"object": broken\n' + json.dumps(own)).reading.format == "jsonl"
    table = f"{','.join(own)},net_credit_amount\n{','.join(own.values())},1\n"
    assert read(table).reading.format == "csv"
