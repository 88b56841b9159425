"""One recipient anticipates, and the other is paid on the day."""

from tests.books import contract, event

AHEAD = event(amount="61.00", fee="1.20", partner="re_a", event_date="2026-06-03")
REST = event(amount="39.00", fee="0.80", partner="re_b", settlement_batch="B2")
FORECAST = REST | {"type": "capture", "event_date": "2026-06-01", "due_date": "2026-07-01"}


def test_a_part_paid_ahead_stands_as_reported_until_the_rest_is_paid(books):
    books.approve(contract())
    books.send(AHEAD, FORECAST)
    books.run()
    assert books.rows("gross", "fees", "provision") == {"B1/A": ("61.00", "1.20", "3.66")}
    assert books.report("audits") == []

    books.send(REST)
    books.run()
    assert books.rows("gross", "fees") == {"B1/A": ("60.00", "1.20"), "B2/B": ("40.00", "0.80")}
    assert [row["audit"] for row in books.report("audits")] == ["wrong_split"] * 2


def test_a_part_paid_ahead_is_refunded_alone(books):
    books.approve(contract())
    refund = {"type": "refund", "fee": "-1.20", "event_date": "2026-06-10"}
    books.send(AHEAD, FORECAST, AHEAD | refund | {"settlement_batch": "B3"})
    books.run()
    assert books.rows("expected", "provision") == {
        "B1/A": ("59.80", "3.66"),
        "B3/A": ("-59.80", "-3.66"),
    }


def test_a_recipient_that_is_left_out_on_the_day_is_a_wrong_split(books):
    books.approve(contract())
    books.send(event(fee="2.00", partner="re_a"), FORECAST)
    books.run()
    assert books.rows("gross") == {"B1/A": ("60.00",), "B1/B": ("40.00",)}
