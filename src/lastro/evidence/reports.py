"""The reports, by name, and the columns of each."""

from collections.abc import Iterable
from dataclasses import dataclass

from lastro.core.errors import RefusedError
from lastro.evidence.load_control import caveats, load_rows, quarantine_rows
from lastro.evidence.published import Published, open_published
from lastro.evidence.totals import AMOUNTS, partner_totals, summary
from lastro.lake.engine import Row
from lastro.store.workspace import Workspace

COLUMNS = {
    "summary": f"""status currency received accepted duplicate rejected events allocations
        {" ".join(AMOUNTS)} partial_because as_reported other_currencies publication""",
    "partners": f"partner name currency {' '.join(AMOUNTS)} allocations status",
    "reconciliation": """provider settlement_batch partner currency due_date expected carried_in
        payable confirmed difference status gross fees tax_withheld provision allocations""",
    "unmatched": """partner account date amount currency description reference reason
        suggested_batch source_file source_record_id""",
    "movements": """provider event_date type kind partner settlement_batch currency amount
        description source_file source_record_id""",
    "quarantine": """reason owner detail source_file source_record_id batch_id kind provider
        payment_id installment type settlement_batch order_id account date currency amount""",
    "loads": """batch_id source_file status received accepted duplicate rejected detail source kind
        format received_as currency amount_received amount_accepted amount_duplicate
        amount_rejected last_date source_time ingested_at duration_ms schema_version code_version
        sha256""",
}
_MOVEMENTS = """
    select * exclude (observed_at) replace (if(type = 'fee', -amount, amount) as amount)
    from silver.current_events
    where is_counted and is_charge(type) and fee_basis is null
    order by event_date, record_id
"""


@dataclass(frozen=True)
class Report:
    """The summary is one row. `warnings` name what has arrived and is not in the figures."""

    name: str
    columns: list[str]
    rows: list[Row]
    warnings: list[str]


def report(workspace: Workspace, name: str, *, currency: str | None = None) -> Report:
    """Totals are in `currency`, or else the workspace's. Lists hold all, unless one is named."""
    if name not in COLUMNS:
        raise RefusedError(f"there is no report {name!r}: choose one of {', '.join(COLUMNS)}")
    columns = COLUMNS[name].split()
    with open_published(workspace) as published:
        rows = _rows(published, name, currency or workspace.settings.currency)
        chosen = [row for row in rows if currency is None or row["currency"] in (currency, None)]
        warnings = list(caveats(published))
    return Report(name, columns, [{key: row[key] for key in columns} for row in chosen], warnings)


def _rows(published: Published, name: str, currency: str) -> Iterable[Row]:
    match name:
        case "summary":
            return [summary(published, currency)]
        case "partners":
            return partner_totals(published, currency)
        case "reconciliation":
            order = "due_date, provider, settlement_batch, partner, currency"
            return published.engine.rows(f"select * from gold.fact_reconciliation order by {order}")
        case "unmatched":
            rows = published.engine.rows("from gold.unmatched_credits order by date, record_id")
            return (row | published.origin(row["record_id"]) for row in rows)
        case "movements":
            rows = published.engine.rows(_MOVEMENTS)
            return (row | published.origin(row["record_id"]) for row in rows)
        case "quarantine":
            return quarantine_rows(published)
        case _:
            return load_rows(published, currency)
