"""What a file is and adds up to, read exactly as a load would be, with nothing kept."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

from lastro.core.errors import InputError, RefusedError
from lastro.formats.records import (
    COMPOSITIONS,
    EVENTS,
    INVOICES,
    LINKS,
    ORDERS,
    PARTS_PER_RECORD,
    STATEMENT,
)
from lastro.formats.tables.layout import UnknownHeaderError
from lastro.formats.tables.proposals import proposal_for, with_proposal
from lastro.formats.tables.table import TABLE_FORMATS
from lastro.lake.engine import Engine, Row
from lastro.pipeline.catalog import code_version, model, pipeline_engine
from lastro.pipeline.invoice_inspection import describe_invoices
from lastro.pipeline.loads import Load, LoadOptions
from lastro.pipeline.plan import control_rows
from lastro.pipeline.sources import read_source_file, source_named_by
from lastro.pipeline.staged import BRONZE
from lastro.pipeline.staging import stage
from lastro.pipeline.views import show_files
from lastro.store.settings import Settings

MAX_PROBLEMS = 20

_RECORDS = {
    ORDERS: f"select *, order_date as date from ({model('silver.orders').query})",
    LINKS: f"select *, cast(null as date) as date from ({model('silver.links').query})",
    EVENTS: """
        select *, event_date as date, reason_of(problem) as reason, detail_of(problem) as detail
        from work.typed_events""",
    STATEMENT: """
        select *, reason_of(problem) as reason, detail_of(problem) as detail
        from work.read_lines""",
    INVOICES: model("silver.invoices").query,
    COMPOSITIONS: model("silver.compositions").query,
}
_AMOUNTS = {
    ORDERS: {"total": "sum(amount) filter (is_current)"},
    LINKS: {"total": "sum(amount) filter (is_current)"},
    COMPOSITIONS: {"total": "sum(amount) filter (is_current)"},
    EVENTS: {
        "gross": "sum(signed_gross(type, amount))",
        "fees": """sum(case
            when type = 'fee' then amount
            when type not in ('capture', 'cancellation') then reported_fee end)""",
        "tax_withheld": "sum(case when type = 'tax_withholding' then amount else 0 end)",
        "adjustments": "sum(case when type = 'adjustment' then amount else 0 end)",
        "net": "gross - fees - tax_withheld + adjustments",
    },
    STATEMENT: {"credits": "sum(greatest(amount, 0))", "debits": "sum(greatest(-amount, 0))"},
    INVOICES: {"total": "sum(total) filter (verdict = 'accepted')"},
}


def inspect_file(
    path: Path,
    options: LoadOptions | None = None,
    *,
    source: str | None = None,
    settings: Settings | None = None,
) -> Row:
    """With several currencies the amounts are null, and `by_currency` has them."""
    options, settings, name = options or LoadOptions(), settings or Settings(), str(path)
    if source is not None and source not in settings.sources:
        raise RefusedError(f"the workspace's settings have no [sources.{source}]")
    source = source or source_named_by(name, settings.sources)
    try:
        file = read_source_file(path, name, source, options, settings, is_preview=True)
        options, reading = file.options, file.reading
    except UnknownHeaderError as error:
        raise with_proposal(error, path, source) from error
    except OSError as error:
        raise InputError(name, None, f"cannot be read: {error.strerror}") from error
    load = Load(
        id=0,
        status="landed",
        format=reading.format,
        source="inspect",
        received_as=name,
        options=options,
        ingested_at=datetime.now(UTC),
        code_version=code_version(),
    )
    with tempfile.TemporaryDirectory() as folder, pipeline_engine() as engine:
        staged = stage(engine, load, reading, Path(folder, "staged"))
        engine.load("work.loads", model("work.loads").columns, control_rows([load], [], []))
        show_files(engine, "registry.overruled", "registry.overruled", [])
        if reading.kind == EVENTS:
            show_files(engine, "changes.provider_events", BRONZE[EVENTS], staged.files)
            show_files(engine, "previous.provider_events", BRONZE[EVENTS], [])
            engine.execute(model("work.typed_events").query)
        else:
            show_files(engine, BRONZE[reading.kind], BRONZE[reading.kind], staged.files)
        if reading.kind == STATEMENT:
            engine.load("work.accounts", model("work.accounts").columns, [])
            engine.execute(model("work.read_lines").query)
        engine.view("inspected", _RECORDS[reading.kind])
        found = {"format": reading.format, "kind": reading.kind} | _figures(engine, reading.kind)
        if reading.kind == INVOICES:
            found |= describe_invoices(engine)
    notes = {"unknown_fields": staged.shape.unknown_fields, "warnings": list(reading.warnings)}
    if reading.format in TABLE_FORMATS and staged.shape.unknown_fields and not options.columns:
        found |= proposal_for(path, reading.kind, source)
    return found | dict(reading.stated) | notes


def _figures(engine: Engine, kind: str) -> Row:
    [counts] = engine.rows(
        "select count(*) - count(reason) as records, count(reason) as rejected from inspected"
    )
    [dates] = engine.rows(
        "select min(date) as first_date, max(date) as last_date from inspected where reason is null"
    )
    sums = ", ".join(f"{sql} as {name}" for name, sql in _AMOUNTS[kind].items())
    by_currency = engine.rows(
        f"select currency, {sums} from inspected where reason is null group by 1 order by 1"
    )
    problems = engine.rows(
        f"""select cast(record_id // {PARTS_PER_RECORD} as text) as source_record_id, reason, detail
        from inspected where reason is not null order by record_id limit {MAX_PROBLEMS}"""
    )
    unknown = dict.fromkeys(["currency", *_AMOUNTS[kind]])
    amounts = by_currency[0] if len(by_currency) == 1 else unknown
    return counts | amounts | dates | {"by_currency": by_currency, "problems": problems}
