"""The tasks of a run as plain data: what each does, what it needs, and when it runs."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from lastro.pipeline.catalog import model, published_tables

# read: append the records of new loads.     snapshot: replace with the approved registry.
# work: compute for later tasks alone.       revise: append verdicts, retracting those that change.
# copy: append the file that another wrote.
# append, replace: compute and keep.         check: any row that it finds stops the publication.
Action = Literal[
    "read", "snapshot", "work", "revise", "append", "replace", "copy", "check", "publish"
]

WORDS = "work.words"
_EVENTS = ("events", "registry")
_ANY = ("events", "statement", "registry")

_STEPS: tuple[tuple[Action, tuple[str, ...], str], ...] = (
    ("read", ("events",), "bronze.provider_events"),
    ("read", ("statement",), "bronze.bank_statements"),
    ("read", ("invoices",), "bronze.invoices"),
    ("snapshot", ("registry",), "registry.partners registry.accounts registry.contract_versions"),
    ("snapshot", ("registry",), "registry.shares registry.weights registry.periods"),
    ("snapshot", ("registry",), "registry.recipients registry.fee_terms registry.rules"),
    ("work", _EVENTS, "work.typed_events work.revisited work.records work.contested work.standing"),
    ("work", _EVENTS, "work.inherited_dates work.dated work.found_contracts work.fitting_fees"),
    ("work", _EVENTS, "work.priced work.grouped work.reversal_steps work.reversals work.outcomes"),
    ("work", _EVENTS, WORDS),
    ("revise", _EVENTS, "silver.events"),
    ("work", _EVENTS, "work.moves work.other_moves work.pools"),
    (
        "work",
        _EVENTS,
        "work.residue_pairs work.residual_cents work.pair_parts",
    ),
    ("append", _EVENTS, "silver.allocations gold.fact_fees"),
    ("copy", _EVENTS, "gold.fact_transfers"),
    ("work", _EVENTS, "work.transfer_totals"),
    ("replace", _EVENTS, "silver.event_totals gold.batch_totals gold.fact_tax_position"),
    ("replace", _EVENTS, "gold.dim_provider"),
    ("replace", ("registry",), "gold.dim_partner gold.dim_contract"),
    ("replace", ("statement",), "silver.statement_lines silver.coverage"),
    ("replace", ("invoices",), "silver.invoices silver.invoice_payment_links"),
    ("work", _ANY, "work.batch_rows work.owned_lines work.candidates"),
    ("replace", _ANY, "gold.matches gold.dim_date"),
    ("work", _ANY, "work.open_credits work.payable_rows"),
    ("replace", _ANY, "gold.fact_reconciliation gold.unmatched_credits"),
    ("read", ("orders",), "bronze.orders"),
    ("read", ("links",), "bronze.links"),
    ("replace", ("orders",), "silver.orders"),
    ("replace", ("links",), "silver.links"),
    ("check", (*_ANY, "orders", "links", "invoices"), "checks.counts_add_up"),
    ("check", _EVENTS, "checks.allocations_conserve_cents"),
    ("check", _ANY, "checks.totals_agree checks.no_cent_is_matched_twice"),
)


@dataclass(frozen=True)
class Task:
    """It runs after those that it `needs`, if one of the inputs in `when` has changed."""

    name: str
    action: Action
    needs: tuple[str, ...]
    when: tuple[str, ...]


@cache
def task_graph() -> tuple[Task, ...]:
    """Every task, in an order that respects what each needs."""
    steps = [(name, action, when) for action, when, names in _STEPS for name in names.split()]
    names = [name for name, _, _ in steps]
    tasks = [Task(name, action, _needs(name, names), when) for name, action, when in steps]
    needed = {name for task in tasks for name in task.needs}
    last = tuple(name for name in names if name not in needed)
    return (*tasks, Task("publish", "publish", last, _ANY))


def is_read(view: str) -> bool:
    """Whether any task's query names it. Making the others would take a tenth of a small run."""
    return any(view in _names_in(task.name) for task in task_graph()[:-1])


@cache
def _names_in(task: str) -> frozenset[str]:
    query = re.sub(r"--.*", "", model(task).query).replace(".current_", ".")
    return frozenset(re.findall(r"\b\w+\.\w+", query))


def _needs(name: str, names: list[str]) -> tuple[str, ...]:
    read = set(_names_in(name))
    read |= {table for table in published_tables() if f"changes.{model(table).short_name}" in read}
    read |= {WORDS} if model(name).words else set()
    return tuple(other for other in names if other in read and other != name)
