"""Landing files: each is kept byte for byte, read, and logged, whatever becomes of the others."""

import shutil
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from lastro.core.bank_accounts import is_one_account
from lastro.core.errors import InputError, LastroError, RefusedError, StorageError
from lastro.formats.bank.statements import no_branch_warning
from lastro.formats.records import Reading
from lastro.lake.engine import Engine
from lastro.lake.publications import latest_publication
from lastro.pipeline import tables
from lastro.pipeline.arrivals import Arrival, NamedFile, find_arrivals
from lastro.pipeline.catalog import code_version, pipeline_engine
from lastro.pipeline.loads import Load, LoadOptions, log_load, next_load_id, stored_loads
from lastro.pipeline.schemas import (
    Schema,
    Shape,
    keep_schema,
    next_version,
    schema_for,
    stored_schemas,
)
from lastro.pipeline.sources import read_source_file, source_named_by
from lastro.pipeline.staged import clear_staged, staging_folder
from lastro.pipeline.staging import stage
from lastro.pipeline.statement_accounts import has_owner
from lastro.registry import audit
from lastro.registry.audit import Actor
from lastro.store.files import empty_folder, safe_name
from lastro.store.sources import SOURCE_NAME
from lastro.store.workspace import Workspace


def ingest(
    workspace: Workspace,
    paths: Iterable[Path | NamedFile],
    *,
    source: str | None = None,
    options: LoadOptions | None = None,
    sender: Actor | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
    on_stop: Callable[[list[Load]], None] = lambda _: None,
) -> list[Load]:
    """Land files, folders and zips. A file that cannot be read gives a `failed` load.

    With a `sender`, the audit trail says who sent each load. If an error or an interrupt ends the
    work part-way, `on_stop` is given the loads that were logged before it.
    """
    check_source_name(source)
    workspace.claim_database()
    options = options or LoadOptions()
    with (
        workspace.database.lock("ingest", lambda: on_progress("Waiting for another ingest")),
        empty_folder(workspace.scratch / "ingest") as scratch,
        pipeline_engine(scratch / "spill") as engine,
    ):
        if workspace.settings.data_root:  # The runs may all be on another machine.
            with workspace.database.read() as connection:
                latest = latest_publication(connection)
            clear_staged(workspace, latest.inputs.last_load if latest else 0)
        lander = _Lander(workspace, engine, source, options, sender, on_progress)
        return lander.land_all(find_arrivals(workspace, paths, scratch), on_stop)


def check_source_name(source: str | None) -> None:
    if source is not None and not SOURCE_NAME.fullmatch(source):
        raise RefusedError(f"{source!r} cannot name a source: use letters, digits, - and _")


@dataclass(frozen=True)
class _Lander:
    workspace: Workspace
    engine: Engine
    source: str | None
    options: LoadOptions
    sender: Actor | None
    on_progress: Callable[[str], None]

    def land_all(
        self, arrivals: Iterable[Arrival], on_stop: Callable[[list[Load]], None]
    ) -> list[Load]:
        with self.workspace.database.read() as connection:
            first = next_load_id(connection)
        logged: list[Load] = []
        try:
            for arrival in arrivals:
                logged.append(self.land(arrival))
        except (LastroError, OSError):
            on_stop(logged)
            raise
        except BaseException:
            # An interrupt can fall between a load's commit and its place in the list.
            with suppress(StorageError), self.workspace.database.read() as connection:
                logged = stored_loads(connection, tables.loads.c.id >= first)
            on_stop(logged)
            raise
        return logged

    def land(self, arrival: Arrival) -> Load:
        started = time.monotonic()
        self.on_progress(f"Reading {arrival.received_as}")
        with self.workspace.database.read() as connection:
            load_id, schemas = next_load_id(connection), stored_schemas(connection)
        load = Load(
            id=load_id,
            status="failed",
            source=self.source or "unrecognised",
            received_as=arrival.received_as,
            options=self.options,
            ingested_at=datetime.now(UTC),
            code_version=code_version(),
            source_time=arrival.modified_at,
            error=arrival.problem,
        )
        early = self._read_while_copying(load, arrival, schemas)
        arrival, schema = arrival.copied(), None
        load = replace(load, sha256=arrival.sha256)
        if arrival.path:
            try:
                if arrival.problem:
                    raise InputError(arrival.received_as, None, arrival.problem)
                load, schema = early or self._read(load, arrival.path, arrival.name, schemas)
                load = replace(load, sha256=arrival.sha256)
            except InputError as error:
                shutil.rmtree(staging_folder(self.workspace, load), ignore_errors=True)
                load = replace(load, error=error.cause, error_line=error.line)
                earlier = self._first_sending(load)
                load = _resent(load, earlier) if earlier else self._placed(load, arrival.name)
            if load.source_file:
                self.workspace.database.require_locks()  # Else its place may be another's by now.
                self.workspace.files.move_in(arrival.path, load.source_file)
            arrival.path.unlink(missing_ok=True)

        load = replace(load, duration_ms=round((time.monotonic() - started) * 1000))
        with self.workspace.database.write("schemas") as connection:
            if schema and schema not in schemas:
                keep_schema(connection, schema)
            log_load(connection, load)
            if self.sender:
                sent = {"name": load.received_as, "sha256": load.sha256}
                audit.record(connection, self.sender, "files.upload", load.batch_id, **sent)
        return load

    def _read_while_copying(
        self, load: Load, arrival: Arrival, schemas: list[Schema]
    ) -> tuple[Load, Schema | None] | None:
        """None if it must wait for its copy: it may be resent, it changed, or it is at fault."""
        if not (arrival.copying and arrival.path):
            return None
        with suppress(InputError, OSError):
            if arrival.path.stat().st_size not in self.workspace.files.sizes("landing"):
                read = self._read(load, arrival.path, arrival.name, schemas)
                arrival.copied()
                if not arrival.has_changed:
                    return read
        shutil.rmtree(staging_folder(self.workspace, load), ignore_errors=True)
        return None

    def _read(
        self, load: Load, path: Path, name: str, schemas: list[Schema]
    ) -> tuple[Load, Schema | None]:
        settings = self.workspace.settings
        source = self.source or source_named_by(load.received_as, settings.sources)
        file = read_source_file(path, load.received_as, source, self.options, settings)
        reading = file.reading
        load = replace(
            load, source=file.source, kind=reading.kind, format=reading.format, options=file.options
        )
        if earlier := load.sha256 and self._first_sending(load):
            return _resent(load, earlier), None
        self._refuse_another_account(load, reading)

        # Bronze rows carry their schema's version, which only reading them all can confirm.
        load = replace(self._placed(load, name), status="landed")
        load = replace(load, periods=reading.periods, warnings=self._warnings(reading))
        columns = None if reading.columns is None else sorted(reading.columns)
        with self.workspace.database.read() as connection:
            version = next_version(connection, load.source)
        guess = schema_for(schemas, load.source, Shape(reading.kind, columns, []), version)
        load, shape = self._stage(load, reading, guess)
        schema = schema_for(schemas, load.source, shape, version)
        if schema.version != guess.version:
            load, _ = self._stage(load, reading, schema)
        if schema not in schemas and shape.unknown_fields and not schema.is_pending:
            unused = f"Lastro does not know, and only keeps, {', '.join(shape.unknown_fields)}"
            load = replace(load, warnings=(*load.warnings, unused))
        return load, schema

    def _warnings(self, reading: Reading) -> tuple[str, ...]:
        """A missing branch does no harm if the account is read as a partner's all the same."""
        needless = tuple(
            no_branch_warning(account)
            for account in {period.account for period in reading.periods}
            if reading.warnings and has_owner(self.workspace, account)
        )
        return tuple(each for each in reading.warnings if not each.endswith(needless))

    def _stage(self, load: Load, reading: Reading, schema: Schema) -> tuple[Load, Shape]:
        def report(records: int) -> None:
            self.on_progress(f"Reading {load.received_as}: {records:,} records")

        load = replace(load, schema_version=schema.version)
        staged = stage(self.engine, load, reading, staging_folder(self.workspace, load), report)
        return replace(load, records=staged.records), staged.shape

    def _first_sending(self, load: Load) -> Load | None:
        """A withdrawn file stays so, or the next ingest of its folder would bring it back."""
        same = [
            each
            for each in self._same_bytes(load)
            if (each.source, each.options, each.error) == (load.source, load.options, load.error)
            and each.status != "failed"
        ]
        return same[0] if same else None

    def _same_bytes(self, load: Load) -> list[Load]:
        with self.workspace.database.read() as connection:
            return stored_loads(
                connection, tables.loads.c.sha256 == load.sha256, tables.loads.c.status != "resent"
            )

    def _refuse_another_account(self, load: Load, reading: Reading) -> None:
        if not load.options.account:
            return
        accounts = {period.account for period in reading.periods}
        for earlier in self._same_bytes(load):
            given = earlier.options.account
            has_lines = earlier.status == "landed" and earlier.records
            if given and has_lines and not any(is_one_account(given, each) for each in accounts):
                cause = f"the same file came as {earlier.batch_id}, of the account {given}"
                advice = f"if that was wrong, withdraw {earlier.batch_id} first"
                raise InputError(
                    load.received_as, None, f"{cause}, and would count twice: {advice}"
                )

    def _placed(self, load: Load, name: str) -> Load:
        day = load.ingested_at.astimezone(self.workspace.settings.timezone).date()
        folder, name = f"landing/{load.source}/ingest_date={day}", safe_name(name)
        place = f"{folder}/{load.batch_id}_{name}"
        if not self.workspace.files.missing([place]):  # The database is older than the files.
            place = f"{folder}/{load.batch_id}_{uuid.uuid4().hex[:12]}_{name}"
        return replace(load, source_file=place)


def _resent(load: Load, first: Load) -> Load:
    load = replace(load, status="resent", resent_of=first.id, error=None, error_line=None)
    if not first.is_withdrawn:
        return load
    stays_out = (
        f"it was withdrawn as {first.batch_id}, and stays out. "
        f"To count it: lastro loads restore {first.batch_id} --reason TEXT"
    )
    return replace(load, warnings=(stays_out,) if first.was_read else ())
