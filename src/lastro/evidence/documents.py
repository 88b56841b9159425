"""Orders, invoices and payments, set against each other."""

from collections.abc import Iterable

from lastro.evidence.listing import Listing, Request
from lastro.evidence.published import Published
from lastro.evidence.workings import query, work_out
from lastro.lake.engine import Row

LINK_COLUMNS = "kind basis order_id invoice_id provider payment_id currency amount counted detail"
LINK_ORDER = "date, order_id, invoice_id, provider, payment_id, currency"


def work_out_links(published: Published) -> None:
    work_out(published, "instalments", "invoices", "stated_links", "links")


def _links(request: Request) -> Iterable[Row]:
    published = request.published
    work_out_links(published)
    columns = ", ".join(LINK_COLUMNS.split())
    rows = published.engine.rows(
        f"select record_id, date, {columns} from found.links order by {LINK_ORDER}"
    )
    return (row | published.origin(row["record_id"]) for row in rows)


def _findings(request: Request) -> Iterable[Row]:
    published = request.published
    any_document = "from silver.orders select 1 union all from silver.invoices select 1"
    if not published.engine.rows(f"{any_document} union all from silver.links select 1 limit 1"):
        return []
    work_out_links(published)
    work_out(published, "coverage")
    rows = published.engine.rows(query("findings"), tolerance=published.settings.tolerance_cents)
    return (row | published.origin(row["record_id"]) for row in rows)


REPORTS = {
    "links": Listing(
        _links,
        f"{LINK_COLUMNS} date source_file source_record_id",
        "order_id invoice_id payment_id currency amount counted basis detail",
        {"sale": "date", "competence": "date"},
    ),
    "documents": Listing(
        _findings,
        """finding document order_id invoice_id provider payment_id currency amount linked_amount
        at_stake date detail source_file source_record_id""",
        "finding order_id invoice_id payment_id currency amount at_stake detail",
        {"sale": "date", "competence": "date"},
    ),
}
