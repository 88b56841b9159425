"""The first page: cash and differences."""

from fastapi import Response

from lastro.evidence.scoped.known import require_known
from lastro.evidence.scoped.overview import overview
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.totals import freshness
from lastro.registry.access import Right
from lastro.web.filters import ByAnyDate
from lastro.web.routes import Routes
from lastro.web.visit import Here

routes = Routes("figures")


@routes.get("/", Right.READ)
def page(visit: Here, filters: ByAnyDate) -> Response:
    found = api_overview(visit, filters)
    fresh = freshness(visit.reader, filters.currency, filters.days())
    return visit.page("overview.html", filters=filters, fresh=fresh, **found)


@routes.get("/api/overview", Right.READ)
def api_overview(visit: Here, filters: ByAnyDate) -> Row:
    """The totals in one currency, by month and by partner, and what is yet to come."""
    require_known(visit.reader, currency=filters.currency)
    return overview(visit.reader, filters.currency, filters.days())


@routes.get("/api/freshness", Right.READ)
def api_freshness(visit: Here) -> Row:
    """Each source's last update, and of the `rows` that need a statement, how many are `known`."""
    return freshness(visit.reader)
