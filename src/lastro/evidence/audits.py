"""Audits that find money, and what is yet to be received."""

from collections.abc import Iterable

from lastro.evidence.fee_classes import show_classes
from lastro.evidence.listing import Days, Listing, Request
from lastro.evidence.receivables import receivable_rows, work_out_open_captures
from lastro.evidence.workings import query, sourced
from lastro.lake.engine import Row


def _audits(request: Request) -> Iterable[Row]:
    work_out_open_captures(request.published)
    return sourced(request.published, query("audits"))


def _fees(request: Request) -> Iterable[Row]:
    days = request.days or Days("settlement")
    first, last = days.span
    show_classes(request.published)
    return request.published.engine.rows(query("fees"), by=days.by, first=first, last=last)


REPORTS = {
    "audits": Listing(
        _audits,
        """audit provider payment_id installment partner settlement_batch date sale_date currency
        expected reported amount detail source_file source_record_id""",
        "audit provider payment_id installment partner date currency expected reported amount",
        {"sale": "sale_date", "competence": "competence", "due": "due_date", "settlement": "date"},
    ),
    "fees": Listing(
        _fees,
        """provider month method currency settlements gross contracted_fee reported_fee
        above_contract anticipation other_fees without_contracted_fee without_reported_fee
        below_contract""",
        """provider month method currency gross contracted_fee reported_fee above_contract
        below_contract anticipation other_fees""",
        {"sale": None, "settlement": None, "competence": None},
    ),
    "receivables": Listing(
        receivable_rows,
        "due_date partner provider currency captures gross fee expected overdue as_of detail",
        "due_date partner provider currency captures gross fee expected overdue detail",
        {"due": "due_date"},
    ),
}
