from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from lastro.collect import loop
from tests.collect.apis import Answer, Asaas, Generic, Pagarme, Pix, Stripe
from tests.provider_records import payable


def test_retries_are_bounded_and_the_next_run_goes_on(shop_on_any_database):
    shop = shop_on_any_database
    shop.server.sell(1, 2, 3, 4)
    shop.server.script = {n: Answer(500, {"message": "down"}) for n in range(2, 9)}
    assert 'answered 500: {"message": "down"} (7 attempts)' in shop.attempt().error
    assert (shop.waits, shop.sales()) == ([1, 2, 4, 8, 16, 32], [1, 2, 3])
    shop.collect()
    assert shop.sales() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("answer", "waits"),
    [
        (Answer(429, {}, {"RateLimit-Reset": 42}), [42]),
        (Answer(502, {}, {"RateLimit-Reset": 4000}), [1]),
        (Answer(429, {}, {"Retry-After": "1.5"}), [2]),
        (Answer(429, {}, {"Retry-After": "soon"}), [1]),
        (Answer(400, {}, {"Stripe-Should-Retry": "true"}), [1]),
        (
            Answer(
                200,
                {"data": [], "paging": {"forward_cursor": "a"}},
                {"RateLimit-Remaining": 0, "RateLimit-Reset": 9},
            ),
            [9],
        ),
    ],
)
def test_the_server_says_how_long_to_wait(shop_at, answer, waits):
    shop = shop_at(Pagarme)
    shop.server.script = {1: answer}
    shop.collect()
    assert shop.waits == waits


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(403, {"errors": ["no access"]}), "answered 403"),
        (Answer(500, {}, {"Stripe-Should-Retry": "false"}), "answered 500"),
        (Answer(429, {}, {"Retry-After": 43200}), "asks for a wait of 43,200 s"),
        (
            Answer(429, {}, {"Retry-After": format_datetime(datetime.now(UTC) + timedelta(1))}),
            "asks for a wait",
        ),
        (Answer(200, b"<html>Maintenance</html>"), "is unreadable"),
        (Answer(200, {"errors": []}), "has no list of records at data"),
        (Answer(200, {"data": [{"id": 1}], "has_more": False}), "cannot be read"),
        (Answer(200, {"data": []}), "does not say in has_more"),
    ],
)
def test_what_waiting_cannot_cure_stops_at_once_and_skips_nothing(shop_at, answer, cause):
    shop = shop_at(Stripe)
    shop.server.script = {1: answer}
    assert cause in shop.attempt(day=30).error
    assert (shop.waits, len(shop.server.gets)) == ([], 1)
    shop.collect(day=30)
    assert shop.server.gets[1].query == shop.server.gets[0].query


def test_the_cursor_waits_for_the_page_to_land(shop_at, monkeypatch):
    shop = shop_at(Pagarme)
    shop.server.sell(1, 2, 3, 4)

    def fail(*_, **__):
        raise OSError("the disk is full")

    with monkeypatch.context() as patch:
        shop.server.script = {2: lambda: patch.setattr(loop, "ingest", fail)}
        with pytest.raises(OSError, match="disk is full"):
            shop.attempt(day=30)
    shop.collect(day=30)
    assert shop.sales() == [1, 2, 3, 4]


@pytest.mark.parametrize("cursors", ["aaaaaaaaa", "abcdefghi"])
def test_a_page_or_a_cursor_that_repeats_stops_the_run(shop_at, cursors):
    shop = shop_at(Pagarme)
    data = [] if cursors[0] == cursors[1] else [payable()]
    pages = ({"data": data, "paging": {"forward_cursor": cursor}} for cursor in cursors * 2)
    shop.server.script = dict(enumerate(pages, start=1))
    assert "4 times, and each time it gave the same page twice" in shop.attempt().error


def test_a_saved_cursor_that_has_expired_starts_its_window_again(shop_at):
    shop = shop_at(Pagarme)
    shop.server.sell(1, 2, 3, 4)
    shop.server.script = {2: Answer(403, {}), 3: Answer(400, {})}
    assert shop.attempt(day=30).error
    shop.collect(day=30)
    assert shop.sales() == [1, 2, 3, 4]


def test_an_earlier_since_is_read(shop_at):
    shop = shop_at(Pagarme)
    shop.server.sell(1)
    shop.configure(since="2025-07-10")
    shop.collect(day=30)
    assert shop.sales() == []
    shop.configure()
    shop.collect(day=30)
    assert shop.sales() == [1]


def test_a_list_that_ends_before_its_own_count_is_not_taken_as_whole(shop_at):
    shop = shop_at(Pix)
    short = {"parametros": {"paginacao": {"quantidadeTotalDeItens": 2}}, "pix": []}
    shop.server.script = dict.fromkeys(range(1, 5), short)
    assert "it ended after 0 of its 2 records" in shop.attempt().error


def test_a_misspelt_cursor_does_not_end_the_list_in_silence(shop_at):
    shop = shop_at(Generic)
    shop.configure(paging={"style": "cursor", "parameter": "skip", "next": "cursr"})
    shop.server.sell(1, 2, 3, 4)
    [warning] = shop.collect().warnings
    assert warning == "records ended at its first page, but the reply has more: check paging"


def test_the_command_reports_each_collector_and_one_failure_stops_no_other(shop_at, lastro):
    shop = shop_at(Asaas)
    shop.server.sell(1)
    file = shop.root / "lastro.toml"
    broken = f'api = "asaas"\nbase_url = "{shop.server.url}"\nsecret = "env:UNSET_KEY"'
    file.write_text(f"[collectors.other]\n{broken}\nsince = 2025-01-01\n{file.read_text()}")
    file.write_text(file.read_text().replace("format = 1", ""))
    other, own = lastro("-w", shop.root, "collect", "--json", status=1).json
    assert (other["status"], other["error"]) == ("failed", "the secret env:UNSET_KEY is not set")
    assert (own["status"], own["pages"], own["unchanged"], own["received"]) == ("done", 3, 1, 2)
    assert "done" in lastro("-w", shop.root, "collect", "shop").out
    assert "use other, shop" in lastro("-w", shop.root, "collect", "shp", status=1).err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"api": "cielo"}, "use one of pagarme, asaas, stripe, pix, json"),
        ({"since": None}, "since is missing"),
        ({"overlap": 3}, "did you mean overlap_days"),
        ({"overlap_days": 0}, "from 1 to 999"),
        ({"amounts": None}, "amounts is missing: use one of cents, decimal"),
        ({"paging": {"style": "page", "parameter": "page"}}, "first is missing"),
        ({"fields": {"amount": "total"}}, "fields lacks payment_id"),
        ({"types": {"paid": "sale"}}, "paid is 'sale'"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line(shop_at, lastro, changes, cause):
    shop = shop_at(Generic)
    shop.configure(**changes)
    error = lastro("-w", shop.root, "collect", status=1).err
    assert cause in error
    assert "lastro.toml, line" in error
    assert shop.server.requests == []
