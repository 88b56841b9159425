"""Computing everything again from the originals, and publishing it if only a slice changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from lastro.core.errors import RefusedError, StorageError
from lastro.evidence.listing import Days, Request
from lastro.evidence.published import Published, open_published
from lastro.evidence.slices import (
    ROW_COLUMNS,
    day_by,
    events_with_due_date,
    sliced_rows,
    sliced_summary,
    transfers_with_due_date,
)
from lastro.evidence.totals import AMOUNTS
from lastro.lake.engine import Row
from lastro.lake.publications import Publication
from lastro.pipeline import runner
from lastro.pipeline.build import Build
from lastro.pipeline.catalog import code_version, pipeline_engine, published_tables
from lastro.pipeline.plan import Plan, taken_back
from lastro.pipeline.verification import damaged_tables
from lastro.pipeline.views import show_files
from lastro.registry import audit
from lastro.registry.audit import Actor
from lastro.review.decisions import ROW_KEY
from lastro.store.workspace import Workspace

_FIGURES = (
    *("due_date", "gross", "fees", "tax_withheld", "provision", "expected", "carried_in"),
    *("payable", "confirmed", "difference", "status"),
)
_TOTALS = ("events", "rejected", "allocations", *AMOUNTS)
_NO_DATE = "cast(null as date)"
# For each kind of row: where it is, its day if it has only one, and what may not change unseen.
_WATCHED = {
    "allocations": (
        transfers_with_due_date("gold.fact_transfers"),
        None,
        f"""{ROW_COLUMNS}, contract_version_id, sale_date, event_date, gross * sign, fee * sign,
        tax_withheld * sign, expected * sign, provision * sign""",
    ),
    "events": (
        events_with_due_date("(select * exclude (due_date) from silver.events)"),
        None,
        """provider, payment_id, installment, type, kind, partner, settlement_batch, order_id,
        sale_date, event_date, currency, amount * sign, reported_fee * sign, is_counted, reason""",
    ),
    "statement lines": ("silver.statement_lines", "date", "account, amount, currency, verdict"),
    "orders": ("silver.orders", "order_date", "order_id, amount, currency, status, is_current"),
    "invoices": ("silver.invoices", "date", "invoice_id, total, status, verdict"),
    "links": ("silver.links", _NO_DATE, "order_id, invoice_key, payment_id, amount, is_current"),
    "compositions": ("silver.compositions", "date", "settlement_batch, amount, is_current"),
}


@dataclass(frozen=True)
class Backfill:
    """`status` is `preview`, `published`, `unchanged` or, with an `obstacle`, `refused`.

    `rows` and `totals` hold the figures that differ, each with its `before` and `after`. `inside`
    and `outside` say on which days what kind of thing would change.
    """

    status: str
    days: Days
    publication: int
    causes: list[str]
    rows: list[Row] = field(default_factory=list)
    totals: list[Row] = field(default_factory=list)
    inside: list[Row] = field(default_factory=list)
    outside: list[Row] = field(default_factory=list)
    obstacle: str | None = None


@dataclass(frozen=True)
class _Picture:
    rows: dict[tuple[str, ...], Row]
    keys_inside: set[tuple[str, ...]]
    totals: dict[str, Row]
    digests: dict[tuple[str, date | None], int]


def backfill(
    workspace: Workspace,
    days: Days,
    *,
    apply_as: Actor | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
) -> Backfill:
    """Nothing is written unless someone applies it, and no change outside `days` ever is."""
    outcome: list[Backfill] = []

    def may_publish(build: Build, latest: Publication) -> bool:
        on_progress("Comparing")
        found = _compare(build, latest, days)
        if apply_as and found.obstacle:
            found = replace(found, status="refused")
        elif apply_as and found.status == "preview":
            found = replace(found, status="published", publication=build.plan.publication_id)
            _audit(workspace, apply_as, found)
        outcome.append(found)
        return found.status == "published"

    runner.rebuild(workspace, may_publish, on_progress)
    return outcome[0]


def _audit(workspace: Workspace, actor: Actor, found: Backfill) -> None:
    """Before the publication, so that none goes unaudited."""
    with workspace.database.write() as connection:
        details = {"causes": found.causes, "rows": len(found.rows), "totals": found.totals}
        subject = found.days.described()
        audit.record(
            connection, actor, "backfill.apply", subject, publication=found.publication, **details
        )


def _compare(build: Build, latest: Publication, days: Days) -> Backfill:
    workspace = build.workspace
    pending = list(_pending(build.plan, latest))
    causes = pending + list(damaged_tables(workspace, latest, lambda _: None))
    found = Backfill("preview", days, latest.id, causes)
    with pipeline_engine() as engine:
        for table in published_tables():
            output = build.outputs.get(table)
            show_files(engine, table, table, output.files if output else [])
        after = _picture(Published(workspace, latest, {}, [], [], [], engine), days)
    try:
        with open_published(workspace) as published:
            before = _picture(published, days)
    except (StorageError, RefusedError):
        causes.append("the published tables cannot be read, so no figure is compared")
        # The same code makes the same tables of the same inputs, so then this only repairs them.
        obstacle = "changes may reach outside the slice: use `lastro run --full`"
        return replace(found, obstacle=obstacle if pending else None)
    found = _with_changes(found, before, after)
    if found.outside:
        reach = "; ".join(_described(change) for change in found.outside)
        advice = "Widen the slice, or publish it all with `lastro run --full`"
        return replace(found, obstacle=f"changes reach outside the slice: {reach}. {advice}")
    if not causes and (found.rows or found.inside):
        causes.append("the originals read otherwise than when they were published")
    return found if causes else replace(found, status="unchanged")


def _pending(plan: Plan, latest: Publication) -> Iterator[str]:
    if plan.inputs.registry_hash != latest.inputs.registry_hash:
        yield "contracts, rates, settings or decisions have changed since the last run"
    if new := sum(load.id > latest.inputs.last_load for load in plan.loads):
        yield f"{new:,} file(s) have arrived since the last run"
    if changed := taken_back(plan.inputs, latest.inputs):
        yield f"{len(changed):,} file(s) were withdrawn or restored since the last run"
    if released := set(latest.inputs.held_loads) - set(plan.inputs.held_loads):
        yield f"{len(released):,} file(s) were released since the last run"
    if latest.code_version != code_version():
        yield f"Lastro {latest.code_version} built the tables, and this is {code_version()}"


def _picture(published: Published, days: Days) -> _Picture:
    engine = published.engine
    rows = {_key(row): row for row in engine.rows("from gold.fact_reconciliation")}
    request = Request(published, published.settings.currency, days)
    inside = sliced_rows(request)
    totals = {
        currency: sliced_summary(replace(request, currency=currency))[0]
        for currency in {request.currency, *(row["currency"] for row in inside)}
    }
    digests: dict[tuple[str, date | None], int] = {}
    for what, (source, own_day, content) in _WATCHED.items():
        day, sign = (
            (own_day, 1) if own_day else (f"coalesce({day_by(days.by)}, event_date)", "sign")
        )
        digest = f"sum({sign} * cast(hash(record_id, {content}) as hugeint))"
        sums = engine.rows(f"select {day} as day, {digest} as digest from {source} group by all")
        digests |= {(what, row["day"]): row["digest"] for row in sums if row["digest"]}
    return _Picture(rows, set(map(_key, inside)), totals, digests)


def _with_changes(found: Backfill, before: _Picture, after: _Picture) -> Backfill:
    days, rows = found.days, []
    changed = [
        (what, days.by if _WATCHED[what][1] is None else "own", day, days.holds(day))
        for what, day in before.digests.keys() | after.digests.keys()
        if before.digests.get((what, day)) != after.digests.get((what, day))
    ]
    for key in sorted(before.rows.keys() | after.rows.keys()):
        old, new = before.rows.get(key, {}), after.rows.get(key, {})
        if not (figures := _differences(old, new, _FIGURES)):
            continue
        is_inside = key in before.keys_inside or key in after.keys_inside
        changed.append(("rows of the reconciliation", "due", (new or old)["due_date"], is_inside))
        if is_inside:
            rows.append(dict(zip(ROW_KEY, key, strict=True)) | {"changes": figures})
    totals = [
        {"currency": currency} | figure
        for currency in sorted(before.totals.keys() | after.totals.keys())
        for figure in _differences(
            before.totals.get(currency, {}), after.totals.get(currency, {}), _TOTALS
        )
    ]
    inside, outside = (_spans([c[:3] for c in changed if c[3] is side]) for side in (True, False))
    return replace(found, rows=rows, totals=totals, inside=inside, outside=outside)


def _differences(old: Row, new: Row, names: tuple[str, ...]) -> list[Row]:
    pairs = ({"figure": name, "before": old.get(name), "after": new.get(name)} for name in names)
    return [pair for pair in pairs if pair["before"] != pair["after"]]


def _spans(changed: list[tuple[str, str, date | None]]) -> list[Row]:
    spans = []
    for what, by, is_dated in sorted({(what, by, bool(day)) for what, by, day in changed}):
        days = [day for other, _, day in changed if other == what and day and is_dated]
        ends = {"first": min(days, default=None), "last": max(days, default=None)}
        spans.append({"what": what, "by": by} | ends)
    return spans


def _described(span: Row) -> str:
    if span["first"] is None:
        return f"{span['what']} with no date"
    named = "dated" if span["by"] == "own" else f"with a {span['by']} date"
    return f"{span['what']} {named} from {span['first']} to {span['last']}"


def _key(row: Row) -> tuple[str, ...]:
    return tuple(row[name] for name in ROW_KEY)
