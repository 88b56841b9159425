"""The reports, by name."""

from collections.abc import Iterable
from dataclasses import dataclass

from lastro.core.errors import RefusedError
from lastro.evidence import audits, bank, cases, documents, months
from lastro.evidence.listing import Listing, Request
from lastro.evidence.load_control import caveats, load_rows, quarantine_rows
from lastro.evidence.published import open_published
from lastro.evidence.totals import AMOUNTS, APART, partner_totals, summary
from lastro.lake.engine import Row
from lastro.store.workspace import Workspace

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
    if name not in REPORTS:
        raise RefusedError(f"there is no report {name!r}: choose one of {', '.join(REPORTS)}")
    columns = REPORTS[name].columns.split()
    with open_published(workspace) as published:
        rows = REPORTS[name].rows(Request(published, currency or workspace.settings.currency))
        chosen = [row for row in rows if currency is None or row["currency"] in (currency, None)]
        warnings = list(caveats(published))
    return Report(name, columns, [{key: row[key] for key in columns} for row in chosen], warnings)


def _reconciliation(request: Request) -> Iterable[Row]:
    order = "due_date, provider, settlement_batch, partner, currency"
    return request.published.engine.rows(f"from gold.fact_reconciliation order by {order}")


def _movements(request: Request) -> Iterable[Row]:
    published = request.published
    return (row | published.origin(row["record_id"]) for row in published.engine.rows(_MOVEMENTS))


REPORTS = {
    "summary": Listing(
        lambda request: [summary(request.published, request.currency)],
        f"""status currency received accepted duplicate rejected events allocations
        {" ".join(AMOUNTS + APART)} partial_because as_reported other_currencies publication""",
        shown="",
    ),
    "partners": Listing(
        lambda request: partner_totals(request.published, request.currency),
        f"partner name currency {' '.join(AMOUNTS + APART)} allocations status",
        "partner gross fees tax_withheld expected confirmed difference provision available",
    ),
    "reconciliation": Listing(
        _reconciliation,
        """provider settlement_batch partner currency due_date expected carried_in payable
        confirmed difference status gross fees tax_withheld provision allocations kind for_others
        diverted via_balance""",
        """provider settlement_batch partner currency due_date expected carried_in payable
        confirmed difference status""",
    ),
    "movements": Listing(
        _movements,
        """provider event_date type kind partner settlement_batch currency amount description
        source_file source_record_id""",
        "provider event_date type kind partner currency amount description",
    ),
    "quarantine": Listing(
        lambda request: quarantine_rows(request.published),
        """reason owner state detail source_file source_record_id batch_id kind provider payment_id
        installment type settlement_batch order_id account date currency amount""",
        "reason owner source_file source_record_id detail",
    ),
    "loads": Listing(
        lambda request: load_rows(request.published, request.currency),
        """batch_id source_file status received accepted duplicate rejected detail source kind
        format received_as currency amount_received amount_accepted amount_duplicate
        amount_rejected last_date source_time ingested_at duration_ms schema_version code_version
        sha256""",
        "batch_id received_as status received accepted duplicate rejected detail",
    ),
    **bank.REPORTS,
    **cases.REPORTS,
    **documents.REPORTS,
    **audits.REPORTS,
    **months.REPORTS,
}
