"""What a change would move, found by making it in a copy of the workspace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Generic, TypeVar

from lastro.evidence.load_control import received_file
from lastro.evidence.months import history, totals
from lastro.evidence.published import Published, read_logs
from lastro.evidence.totals import AMOUNTS, partner_totals
from lastro.lake.engine import Row
from lastro.pipeline.catalog import pipeline_engine, published_tables
from lastro.pipeline.loads import Load, batch_id
from lastro.pipeline.schemas import stored_schemas
from lastro.pipeline.trial import Built, build_tables, newly_quarantined, open_trial
from lastro.pipeline.views import show_files
from lastro.registry.approval import record_approval
from lastro.registry.audit import Actor
from lastro.registry.outcome import Chosen, Decided
from lastro.review.months import Figures, Place, RowChange, closing_log, month_name, standing
from lastro.store.workspace import Workspace

Outcome = TypeVar("Outcome")

_OF_A_FILE = ("received_as", "source", "kind", "format", "status", "detail", "received")
_QUARANTINE = "gold.findings"
_ONLY_IN_THE_FIRST = """
    with quarantined as (
        select * from {} where kind in ('conflict', 'quarantine')
    )
    select
        status as reason, currency, count(*) as records,
        case when count(amount) = count(*) then sum(amount) end as amount,
        min(date) as first_day, max(date) as last_day
    from quarantined
    anti join (select * from {} where kind in ('conflict', 'quarantine')) using (record_id)
    group by status, currency
    order by records desc, reason, currency
"""


@dataclass(frozen=True)
class Effects:
    """Only what would move is listed.

    `counted_to_quarantine` are the events among those entering that count today. If files or
    decisions `await_a_run`, the figures before the change already have them.
    """

    partners: list[Row]
    entering_quarantine: list[Row]
    leaving_quarantine: list[Row]
    counted_to_quarantine: int
    closed_months: list[Row]
    await_a_run: bool

    @property
    def figures(self) -> list[Row]:
        """One row for each amount of a partner that would move."""
        return [
            row | {"figure": name, "before": row[f"{name}_before"], "after": row[f"{name}_after"]}
            for row in self.partners
            for name in AMOUNTS
            if row[f"{name}_before"] != row[f"{name}_after"]
        ]


@dataclass(frozen=True)
class DryRun(Generic[Outcome]):
    """`outcome` is what the change returned."""

    outcome: Outcome
    effects: Effects


@dataclass(frozen=True)
class _Picture:
    built: Built
    partners: dict[tuple[str, str], Row]
    closed_rows: dict[Place, Figures]


def dry_run(
    workspace: Workspace,
    change: Callable[[Workspace], Outcome],
    *,
    on_progress: Callable[[str], None] = lambda _: None,
) -> DryRun[Outcome]:
    """`change` gets the copy, in which it may ingest, approve, withdraw or restore."""
    with open_trial(workspace, on_progress) as copy:
        before = _picture(workspace, build_tables(copy, on_progress))
        outcome = change(copy)
        after = _picture(workspace, build_tables(copy, on_progress))
        old, new = (each.built.query(_QUARANTINE) for each in (before, after))
        with pipeline_engine() as engine:
            entering = engine.rows(_ONLY_IN_THE_FIRST.format(new, old))
            leaving = engine.rows(_ONLY_IN_THE_FIRST.format(old, new))
        counted = sum(newly_quarantined(before.built, after.built).values())
    plan = before.built.plan
    is_pending = bool(plan.changed and (plan.loads or plan.latest))
    partners, months = list(_partners(before, after)), list(_closed_months(before, after))
    return DryRun(outcome, Effects(partners, entering, leaving, counted, months, is_pending))


def try_approval(
    workspace: Workspace, ids: Chosen, on_progress: Callable[[str], None]
) -> DryRun[Decided]:
    """Anyone may try one, even the drafts' author."""
    nobody = Actor("a dry run")
    return dry_run(
        workspace, lambda copy: record_approval(copy, nobody, ids), on_progress=on_progress
    )


def try_ingest(
    workspace: Workspace,
    land: Callable[[Workspace], list[Load]],
    on_progress: Callable[[str], None],
) -> DryRun[list[Row]]:
    """The outcome is what would become of each file. None gets an id, or a place."""

    def change(copy: Workspace) -> list[Row]:
        loads = land(copy)
        with copy.database.read() as connection:
            schemas = stored_schemas(connection)
        names = {load.id: load.received_as for load in loads}
        return [_fate(load, received_file(load, schemas), names) for load in loads]

    return dry_run(workspace, change, on_progress=on_progress)


def _fate(load: Load, row: Row, names: dict[int, str]) -> Row:
    """A file that repeats another of the same trial names it, since that one gets no id."""
    same_as = load.resent_of and (names.get(load.resent_of) or batch_id(load.resent_of))
    if same_as:
        row["detail"] = "; ".join((f"the same file as {same_as}", *load.warnings))
    parts = {"error": load.error, "error_line": load.error_line, "warnings": list(load.warnings)}
    return {name: row[name] for name in _OF_A_FILE} | parts | {"same_as": same_as}


def _picture(real: Workspace, built: Built) -> _Picture:
    with real.database.read() as connection:
        closed = max((each.month for each in standing(closing_log(connection))), default=None)
    with _as_published(real, built) as published:
        currencies = published.engine.rows("select distinct currency from gold.fact_reconciliation")
        partners = {
            (row["partner"], row["currency"]): row
            for each in currencies
            for row in partner_totals(published, each["currency"])
        }
        rows = history(published).current if closed else {}
    closed_rows = {place: row for place, row in rows.items() if place.month <= (closed or date.min)}
    return _Picture(built, partners, closed_rows)


@contextmanager
def _as_published(real: Workspace, built: Built) -> Iterator[Published]:
    with built.workspace.database.read() as connection:
        logs = read_logs(connection)
    if logs.publication:
        logs = logs._replace(publication=replace(logs.publication, inputs=built.plan.inputs))
    with pipeline_engine() as engine:
        for table in (name for name in published_tables() if not name.startswith("bronze.")):
            show_files(engine, table, table, built.files(table))
        yield Published(real, *logs, engine)


def _partners(before: _Picture, after: _Picture) -> Iterator[Row]:
    """A partner with no row on one side has no figure there."""
    for key in sorted(before.partners.keys() | after.partners.keys()):
        old, new = before.partners.get(key, {}), after.partners.get(key, {})
        if any(old.get(name) != new.get(name) for name in AMOUNTS):
            row = {name: (new or old)[name] for name in ("partner", "name", "currency")}
            sides = {"before": old, "after": new}
            row |= {f"has_rows_{side}": bool(of) for side, of in sides.items()}
            yield row | {f"{n}_{side}": of.get(n) for n in AMOUNTS for side, of in sides.items()}


def _closed_months(before: _Picture, after: _Picture) -> Iterator[Row]:
    changes: dict[tuple[date, str], list[RowChange]] = {}
    for place in sorted(before.closed_rows.keys() | after.closed_rows.keys()):
        change = RowChange(place, before.closed_rows.get(place), after.closed_rows.get(place))
        if change.before != change.after:
            changes.setdefault((place.month, place.currency), []).append(change)
    for (month, currency), rows in sorted(changes.items()):
        moved = totals(rows)
        figures = {f"{name}_change": moved[name] for name in ("gross", "expected", "confirmed")}
        named: Row = {"month": month_name(month), "first_day": month, "currency": currency}
        yield named | {"rows": len(rows), **figures}
