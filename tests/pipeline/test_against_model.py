"""However history is ordered and cut into runs, the result is the model's, and a rebuild's."""

import os
import random
from collections import Counter
from decimal import Decimal
from functools import partial
from itertools import pairwise

import pytest

from lastro.api import verify
from tests.books import ACCOUNTS, line
from tests.pipeline import scenario
from tests.pipeline.model import Model

SEEDS = range(int(os.environ.get("LASTRO_TEST_SEEDS", "10")))


def cents(text):
    return None if text is None else int(Decimal(text) * 100)


def history(seed):
    rng = random.Random(seed)
    versions, events = scenario.make_versions(rng), scenario.make_events(rng, payments=50)
    return rng, events, versions, scenario.make_statements(rng, events, versions)


def deliver(books, rng, events, versions, statements):
    """Files, approvals and statements in a random interleaving, with runs at random points."""
    cuts = [0, *sorted(rng.sample(range(1, len(events)), rng.randint(0, 5))), len(events)]
    sent = [scenario.event_as_sent(event) for event in events]
    queues = [
        [partial(books.send, *sent[a:b], source=f"feed-{a}") for a, b in pairwise(cuts)],
        [partial(books.approve, scenario.version_as_toml(version)) for version in versions],
        [partial(send_statement, books, *statement) for statement in statements],
    ]
    steps = sum(map(len, queues))
    runs = set(rng.sample(range(steps), rng.randint(0, 6)))
    for step in range(steps):
        rng.choice([queue for queue in queues if queue]).pop(0)()
        if step in runs:
            books.run()
    books.run()


def send_statement(books, partner, days, lines):
    rows = [
        line(partner, scenario.money(amount), reference, date=day, description=description)
        for day, amount, description, reference in lines
    ]
    books.bank(*rows, covers=days, account=ACCOUNTS[partner])


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_and_any_cut_equal_the_model_and_a_rebuild(books, seed):
    rng, events, versions, statements = history(seed)
    deliver(books, rng, events, versions, statements)
    model = Model(events, versions, statements)

    verdicts = zip(events, books.verdicts(), model.verdicts, strict=True)
    assert [(event, found, right) for event, found, right in verdicts if found != right] == []
    amounts = ("gross", "fees", "tax_withheld", "expected", "provision", "available")
    assert {
        row["partner"]: {name: cents(row[name]) for name in amounts}
        for row in books.report("partners")
    } == model.partners()
    assert {
        (row["provider"], row["settlement_batch"], row["partner"]): (
            *(cents(row[name]) for name in ("expected", "carried_in", "payable", "confirmed")),
            row["status"],
        )
        for row in books.report("reconciliation")
    } == model.rows
    assert books.report("summary")["allocations"] == len(model.allocations)
    assert verify(books.workspace).problems == []

    incremental = books.standing_tables()
    books.run(full=True)
    assert books.standing_tables() == incremental


def test_the_seeds_reach_every_verdict_status_and_policy():
    verdicts, statuses, residuals, debts = Counter(), Counter(), set(), 0
    for seed in SEEDS:
        _, events, versions, statements = history(seed)
        model = Model(events, versions, statements)
        verdicts.update(model.verdicts)
        statuses.update(row[-1] for row in model.rows.values())
        residuals |= {version["residual"] for version in versions}
        debts += sum(
            carried_in < 0 and payable < 0 for _, carried_in, payable, *_ in model.rows.values()
        )
    assert set(verdicts) == {
        *("counted", "history", "duplicate", "conflict", "invalid_amount", "no_contract"),
        *("no_reference_date", "currency_mismatch", "original_missing", "ambiguous_original"),
        *("over_reversal", "unknown_partner", "ambiguous_contract", "incomplete_split"),
        "amount_too_small",
    }
    assert len(statuses) == 6
    assert residuals == set(scenario.RESIDUALS)
    assert debts > 0


def test_the_order_of_events_changes_no_amount():
    rng, events, versions, statements = history(0)
    events = [event for event in events if "version" in event]
    first = Model(events, versions, statements)
    second = Model(rng.sample(events, len(events)), versions, statements)
    assert (first.partners(), first.rows) == (second.partners(), second.rows)
