"""What each of the five collectors must survive."""

import subprocess
import sys
from datetime import timedelta

from tests.books import line
from tests.collect.apis import HANG, START, Answer


def test_a_rate_limit_a_server_fault_and_a_timeout_lose_nothing(shop):
    shop.configure(timeout_seconds=1)
    shop.server.sell(1, 2, 3, 4)
    shop.server.script = {1: Answer(429, {}, {"Retry-After": 17}), 3: Answer(503, b"<p>"), 4: HANG}
    shop.collect()
    assert shop.waits[:3] == [17, 1, 2]
    assert shop.sales() == [1, 2, 3, 4]
    assert {r.path for r in shop.server.requests if r.method != "GET"} <= {"/oauth/token"}


def test_records_that_come_and_go_between_pages_hide_no_other(shop):
    server = shop.server
    server.sell(2, 3, 4, 5, 6, 7, 8)

    def withdraw_two_that_were_read():
        gone = [f"s{n}" for n in shop.sales() if n not in (4, 6)]
        server.records = [r for r in server.records if not any(s in str(r) for s in gone)]
        server.rows = []  # Else the statement of Asaas would find what its pages had skipped.

    server.script = {2: withdraw_two_that_were_read, 3: lambda: server.sell(9)}
    shop.collect()
    assert set(shop.sales()) >= {2, 3, 4, 5, 6, 7, 8}


def test_a_late_record_is_found_and_the_overlap_counts_nothing_twice(shop):
    shop.server.sell(2, 3)
    shop.collect()
    shop.server.sell(1)
    shop.collect(day=2)
    shop.server.sell(4, at=START - timedelta(days=9))
    shop.collect(day=9)
    assert shop.sales() == [1, 2, 3]

    shop.collect(day=9, reread_from=START.date() - timedelta(days=9))
    assert shop.reconcile()["gross"] == "400.00"
    rows = shop.books.report("reconciliation")
    credits = [line("A", r["expected"], r["settlement_batch"], date=r["due_date"]) for r in rows]
    shop.books.bank(*credits)
    shop.books.run(full=True)
    summary = shop.books.report("summary")
    assert (summary["gross"], summary["confirmed"]) == ("400.00", "392.00")


def test_a_kill_between_pages_is_taken_up_where_it_struck(shop):
    shop.server.sell(1, 2, 3, 4, 5)
    shop.server.script = {2: HANG}
    with subprocess.Popen([sys.executable, "-m", "lastro", "-w", shop.root, "collect"]) as process:
        has_asked = shop.server.hanging.wait(60)
        process.kill()
    assert has_asked
    assert len(shop.sales()) == 3

    shop.collect(now=None)
    assert shop.server.gets[2].query == shop.server.gets[1].query
    assert shop.reconcile()["gross"] == "500.00"
