"""Any report, as a list that can be filtered, searched and downloaded."""

from dataclasses import replace

from fastapi import Response

from lastro.evidence.scoped import reports
from lastro.evidence.scoped.known import require_known
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.reports import Report
from lastro.evidence.scoped.totals import freshness, own_warnings
from lastro.registry.access import Right
from lastro.web.answers import TableFormat, download_table
from lastro.web.filters import Filtered, Filters, Paged, searched
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit

routes = Routes("reports")

# Each group is a page's tabs, and each report has the columns that its page shows.
GROUPS = {
    "due_dates": {
        "receivables": "due_date partner provider captures gross fee expected overdue detail",
    },
    "bank": {
        "matches": "date line description provider settlement_batch partner amount method",
        "unmatched": "date line partner account description amount reason",
        "balances": "month partner provider opening batches other_movements payouts closing",
        "movements": "event_date provider partner type kind fee_class description amount "
        "source_file",
    },
    "audits": {
        "audits": "date audit provider payment_id partner expected reported amount source_file",
        "documents": "date finding order_id payment_id amount at_stake detail source_file",
        "fees": "month provider method:payment_method gross contracted_fee reported_fee "
        "above_contract below_contract anticipation other_fees",
    },
    "partners": {
        "partners": "partner name gross fees expected confirmed difference available status",
    },
}
_GROUP_OF = {name: group for group, names in GROUPS.items() for name in names}


@routes.get("/reports/{name}", Right.READ)
def page(visit: Here, name: str, filters: Filtered, paging: Paged) -> Response:
    found, group = filtered(visit, name, filters), _GROUP_OF.get(name)
    allowed = reports.names_for(visit.asker)
    return visit.page(
        "report.html",
        name=name,
        group=group,
        tabs=[tab for tab in GROUPS.get(group or "", ()) if tab in allowed],
        columns=GROUPS[group][name] if group else " ".join(found.columns),
        dates=reports.dates_of(name),
        filters=filters,
        found=paging.of(found.rows),
        warnings=found.warnings,
        fresh=freshness(visit.reader, filters.currency, found.days),
    )


@routes.get("/reports/{name}/export", Right.READ)
def export(visit: Here, name: str, filters: Filtered, format: TableFormat) -> Response:
    found = filtered(visit, name, filters)
    return download_table(visit.language, name, format, found.columns, found.rows)


@routes.get("/api/reports", Right.READ)
def api_reports(visit: Here) -> list[Row]:
    """The reports that you may read, each with the dates that it can be filtered by."""
    return [{"name": n, "dates": reports.dates_of(n)} for n in reports.names_for(visit.asker)]


@routes.get("/api/reports/{name}", Right.READ)
def api_report(visit: Here, name: str, filters: Filtered, paging: Paged) -> Row:
    """A page of the rows that `lastro report NAME` gives, less those of other companies."""
    found = filtered(visit, name, filters)
    warnings = own_warnings(visit.reader) + found.warnings
    about = {"publication": visit.reader.publication_id, "warnings": warnings}
    return about | paging.of(found.rows)


def filtered(visit: Visit, name: str, filters: Filters) -> Report:
    require_known(visit.reader, currency=filters.currency)
    days = filters.days(*reports.dates_of(name)[:1])
    found = reports.report(visit.reader, name, filters.currency, days)
    return replace(found, rows=searched(found.rows, filters.search, found.columns, visit.language))
