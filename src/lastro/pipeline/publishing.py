"""Moving a checked build into the lake, table by table, and then naming it in a publication."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lastro.lake import delta
from lastro.lake.engine import Engine
from lastro.lake.publications import DataFile, Publication, TableVersion, publish, table_folder
from lastro.pipeline.build import Build, Output
from lastro.pipeline.catalog import code_version, model, published_tables
from lastro.pipeline.views import show_published
from lastro.review.history import last_known, log_changes
from lastro.store.files import move_file, sha256_of
from lastro.store.workspace import Workspace

_THREADS = 4


def commit_and_publish(build: Build) -> Publication:
    workspace, plan, names = build.workspace, build.plan, published_tables()
    with ThreadPoolExecutor(_THREADS) as pool:
        versions = pool.map(partial(_commit, build), names)
        tables = dict(zip(names, versions, strict=True))
    now = datetime.now(UTC)
    publication = Publication(plan.publication_id, now, code_version(), plan.inputs, tables)
    with workspace.database.write("publications") as connection:
        publish(connection, publication)
        _log_cases(build.engine, connection, publication, workspace.root)
    return publication


def is_left_ahead(workspace: Workspace, publication: Publication) -> bool:
    """Whether a run died between committing a table and publishing."""
    tables = publication.tables.items()
    return any(delta.is_ahead(table_folder(workspace.root, name), at) for name, at in tables)


def _log_cases(
    engine: Engine, connection: sa.Connection, publication: Publication, root: Path
) -> None:
    """Quarantined records may be millions, so only those that a person took up are followed."""
    known = last_known(connection)
    show_published(engine, root, publication, ["gold.findings"])
    findings = engine.rows(
        """select * from gold.findings
        where kind in ('difference', 'credit')
            or case_id in (select unnest(from_json($known, '["text"]')))""",
        known=json.dumps(list(known)),
    )
    log_changes(connection, publication.id, known, findings)


def _commit(build: Build, table: str) -> TableVersion:
    plan, folder = build.plan, table_folder(build.workspace.root, table)
    output = build.outputs.get(table, Output([], replaces=False))
    with build.engine.for_thread() as engine:
        files = [_move_in(engine, path, folder) for path in output.files]
    if plan.base is None:
        return delta.create(folder, model(table).columns, files)
    published = plan.base.tables[table]
    if not (files or (output.replaces and published.files) or delta.is_ahead(folder, published)):
        return published
    return delta.commit(folder, published, files, replace=output.replaces)


def _move_in(engine: Engine, path: Path, folder: Path) -> DataFile:
    name = f"part-{uuid.uuid4()}.parquet"
    file = DataFile(name, engine.rows_in(path), path.stat().st_size, sha256_of(path))
    move_file(path, folder / name)
    return file
