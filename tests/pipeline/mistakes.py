"""What is sent or approved by mistake, and then taken back. The model never hears of it."""

from datetime import timedelta
from functools import partial

from lastro import api
from tests.pipeline import scenario

CONTROLLER = api.Actor("controller")


def wrong_events(rng, events):
    """Copies, rivals and later versions of the right events, and sales of another unit."""
    changes = [{}, {"amount": 777}, {"amount": 888, "version": 9}, {"payment_id": "other unit"}]
    changed = (event | rng.choice(changes) for event in rng.sample(events, 40))
    return [event for event in changed if not {"version", "fingerprint"} <= event.keys()]


def wrong_statement(rng, statements):
    """Another partner's lines, under this one's account, and for days that no other covers."""
    (partner, (first, _), _), (_, _, lines) = rng.sample(statements, 2)
    return partner, (first - timedelta(60), first + timedelta(200)), lines


def wrong_versions(rng, versions):
    """One corrects a right version, one ends another early, and one is of a contract too many."""
    corrected = rng.choice([version for version in versions if version["shares"]])
    standing = [v for v in versions if v["id"] == corrected["id"]]
    standing = [v for v in standing if v["valid_from"] == corrected["valid_from"]][-1]
    wrong = [
        _like(rng, standing, corrects=True, valid_to=standing["valid_to"]),
        _like(rng, standing | {"id": "K9", "valid_from": scenario.START}),
    ]
    last = {v["id"]: v for v in sorted(versions, key=lambda version: version["valid_from"])}
    for version in last.values():
        if version["valid_to"] is None and version["id"] != standing["id"] and version["shares"]:
            later = version["valid_from"] + timedelta(rng.randint(1, 9))
            return [*wrong, _like(rng, version | {"valid_from": later})]
    return wrong


def _like(rng, version, **terms):
    same = version["id"], version["reference_date"], version["valid_from"]
    return scenario.make_version(rng, *same) | terms


def sent_and_withdrawn(books, send):
    loads = []
    return [
        lambda: loads.append(send().batch_id),
        partial(api.withdraw_loads, books.workspace, CONTROLLER, loads, "not ours"),
    ]


def withdrawn_and_restored(books, send):
    sending, withdrawing = sent_and_withdrawn(books, send)
    return [sending, withdrawing, partial(api.restore_loads, *withdrawing.args)]


def approved_and_revoked(books, versions):
    """All are approved before any is revoked, so that each is revoked among the others."""
    ids = []

    def approve(version):
        ids.extend(books.approve(scenario.version_as_toml(version)).contracts)

    def revoke():
        api.revoke_version(books.workspace, ids.pop(0), CONTROLLER, reason="never signed")
        books.approve_drafts()

    return [*(partial(approve, version) for version in versions), *[revoke] * len(versions)]
