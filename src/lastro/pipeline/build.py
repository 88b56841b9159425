"""Computing one run's tables as Parquet files in a scratch folder. The lake is not touched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lastro.core.business_days import LocalHolidays, holidays
from lastro.core.errors import InvariantError
from lastro.lake.engine import Compute, Engine, cast_to
from lastro.pipeline.catalog import Model, model, published_tables
from lastro.pipeline.checks import failure_of
from lastro.pipeline.graph import WORDS, Task, is_read
from lastro.pipeline.originals import read_again
from lastro.pipeline.plan import Plan, control_rows, period_rows
from lastro.pipeline.staged import BRONZE, staged_files, staging_folder
from lastro.pipeline.statement_accounts import account_rows
from lastro.pipeline.views import show_files
from lastro.store.files import second_name
from lastro.store.workspace import Workspace

# New events take 200 bytes each in memory. From a file, they take a little longer to read.
MOST_IN_MEMORY, _ARRIVED = 3_000_000, "work.typed_events"
_YEARS = range(1900, 2201)


@dataclass(frozen=True)
class Output:
    files: list[Path]
    replaces: bool


@dataclass
class Build:
    """`engine` writes Bronze and the registry, and the rest too unless there is a `spark`."""

    workspace: Workspace
    plan: Plan
    engine: Engine
    scratch: Path
    outputs: dict[str, Output] = field(default_factory=dict)
    spark: Compute | None = None

    @property
    def _compute(self) -> Compute:
        return self.spark or self.engine

    def prepare(self) -> None:
        self.engine.trust_files_not_to_change()
        for table in map(model, published_tables()):
            if is_read(previous := f"previous.{table.short_name}"):
                # Earlier Bronze, the largest of all, is read only for loads that were held.
                is_idle = table.name in BRONZE.values() and not self.plan.released_loads
                files = [] if is_idle else self._published_files(table)
                show_files(self._compute, previous, table.name, files)
            self._show(table, self.outputs.get(table.name, Output([], replaces=False)))
        plan = self.plan
        local = LocalHolidays.parse(str(plan.registry["settings"][0]["holidays"]).split())
        given = {
            "work.loads": control_rows(
                plan.loads,
                plan.inputs.held_loads,
                plan.released_loads,
                has_rules=plan.inputs.has_rules,
            ),
            "work.accounts": account_rows(plan.loads, plan.registry["accounts"]),
            "work.periods": list(period_rows(plan.loads)),
            "work.holidays": [{"day": day} for year in _YEARS for day in holidays(year, local)],
            "work.this_run": [{"publication_id": plan.publication_id}],
        }
        for name, rows in given.items():
            self._compute.load(name, model(name).columns, rows)

    def perform(self, task: Task) -> None:
        table = model(task.name)
        match task.action:
            case "work" if task.name == _ARRIVED and self._is_too_much_for_memory():
                path, query = self.scratch / "arrived.parquet", table.query.partition(" as\n")[2]
                self.engine.write(query, path)
                self.engine.view_files(task.name, {}, [path])
            case "work":
                self._compute.execute(table.query)
                if task.name == WORDS:
                    self._compute.learn_words(f"select word from {WORDS}")
            case "check":
                if failure := failure_of(self._compute, task.name):
                    raise InvariantError(f"nothing was published, since {failure}")
            case "read":
                self._keep(table, Output(list(self._new_records(table)), replaces=False))
            case "snapshot":
                rows = self.plan.registry[table.short_name]
                loaded = f"work.approved_{table.short_name}"
                if rows:
                    self.engine.load(loaded, table.columns, rows)
                path = self.scratch / f"{table.name}.parquet"
                files = self.engine.write_files(f"from {loaded}", path) if rows else []
                self._keep(table, Output(files, replaces=True))
            case "revise":
                self._keep(table, Output(self._revise(table), replaces=False))
            case "copy":
                [source] = set(task.needs) - {WORDS}
                files = [
                    second_name(file, self.scratch / f"{table.name}.{number}.parquet")
                    for number, file in enumerate(self.outputs[source].files)
                ]
                self._keep(table, Output(files, replaces=False))
            case "replace" if self._has_no_source(task):
                self._keep(table, Output([], replaces=True))
            case "append" | "replace":
                files = self._write(table, table.query)
                self._keep(table, Output(files, replaces=task.action == "replace"))

    def _is_too_much_for_memory(self) -> bool:
        loads = self.plan.new_loads + self.plan.released_loads
        return not self.spark and sum(load.records for load in loads) > MOST_IN_MEMORY

    def _has_no_source(self, task: Task) -> bool:
        """A table of verdicts is empty where no file of its kind has come."""
        sent = {BRONZE[str(load.kind)] for load in self.plan.loads}
        return any(name in BRONZE.values() and name not in sent for name in task.needs)

    def _new_records(self, table: Model) -> Iterator[Path]:
        is_rebuild = self.plan.base is None and self.plan.latest is not None
        for load in self.plan.new_loads:
            if BRONZE[str(load.kind)] == table.name:
                files = None if is_rebuild else staged_files(staging_folder(self.workspace, load))
                if files is None:
                    folder = self.scratch / load.batch_id
                    files = read_again(self.engine, self.workspace, load, folder)
                yield from files

    def _revise(self, table: Model) -> list[Path]:
        """Of the earlier events that were judged again, keep only those whose row differs."""
        judged = self._write(table, table.query)
        if not self._compute.rows("select 1 from work.revisited limit 1"):
            return judged
        self._compute.view_files("work.judged", table.columns, judged)
        content = ", ".join(f'"{name}"' for name in table.columns if name != "revision")
        retraction = ", ".join(
            f'-"{name}" as "{name}"' if name == "sign" or "decimal" in kind else f'"{name}"'
            for name, kind in table.columns.items()
        )
        changes = f"""
            with unchanged as (
                select record_id from (
                    select {content} from work.judged
                    where record_id in (select record_id from work.revisited)
                    intersect
                    select {content} from work.revisited
                )
            )
            select * from work.judged anti join unchanged using (record_id)
            union all
            select {retraction} from work.revisited anti join unchanged using (record_id)"""
        return self._write(table, changes, suffix=".changes")

    def _write(self, table: Model, query: str, suffix: str = "") -> list[Path]:
        path = self.scratch / f"{table.name}{suffix}.parquet"
        return self._compute.write_files(cast_to(table.columns, f"({query})", table.words), path)

    def _keep(self, table: Model, output: Output) -> None:
        self.outputs[table.name] = output
        self._show(table, output)

    def _show(self, table: Model, output: Output) -> None:
        if is_read(changes := f"changes.{table.short_name}"):
            show_files(self._compute, changes, table.name, output.files)
        if is_read(table.name):
            kept = [] if output.replaces else self._published_files(table)
            show_files(self._compute, table.name, table.name, kept + output.files)

    def _published_files(self, table: Model) -> list[Path]:
        return self.plan.base.paths(self.workspace.files, table.name) if self.plan.base else []
