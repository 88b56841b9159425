"""The records of a conflict, side by side. A limited asker gets only their own partners'."""

from functools import partial

from lastro.core.errors import ForbiddenError, RefusedError
from lastro.evidence.conflicts import rivals_of
from lastro.evidence.published import Published
from lastro.evidence.scoped.cases import every_case, own_case
from lastro.evidence.scoped.names import without_shared_names
from lastro.evidence.scoped.ownership import own_accounts
from lastro.evidence.scoped.reader import Memo, Reader, Row
from lastro.pipeline.loads import record_label
from lastro.registry.access import Right

_FIELDS = {
    "current_events": """is_counted as counts, type, provider, payment_id, installment,
        installments, partner, recipient, amount, reported_fee, currency, event_date,
        stated_sale_date as sale_date, stated_contracting_date as contracting, due_date,
        settlement_batch, contract_id as contract, contract_version_id, order_id, method, kind,
        event_ref as reference, cast(version as text) as version, description""",
    "orders": """is_current as counts, order_id, order_date as date, amount, currency,
        status as order_status, customer, contract_id as contract, description, updated_at""",
    "links": """is_current as counts, order_id, invoice_key as invoice_id, provider, payment_id,
        installment, amount, currency""",
    "compositions": """is_current as counts, account, date, line_amount, reference, provider,
        settlement_batch, partner, amount, currency""",
    "invoices": """verdict = 'accepted' as counts, invoice_id, date, total as amount, net,
        withheld as tax_withheld, currency, customer, order_id""",
}
_ONLY_FOR_ALL = "picking this winner takes an account that sees every company"


def contest(reader: Reader, case_id: str) -> Row | None:
    """None for a case that is no conflict. `obstacle` says why no winner can be picked here.

    A record's `seen` is its case's, and is None if it cannot be picked.
    """
    case = own_case(reader, case_id)
    if case["kind"] != "conflict":
        return None
    try:
        every = _contenders(reader, case["case_id"])
    except RefusedError as error:
        return {"records": [], "fields": [], "differing": [], "obstacle": str(error)}
    own = [record for record in every if reader.asker.sees(record["values"].get("partner"))]
    if not reader.asker.sees_all:
        own = without_shared_names(reader, (_without_shared_line(reader, each) for each in own))
    obstacle = None if len(own) == len(every) else _ONLY_FOR_ALL
    records = []
    for record in own:
        its_case = every_case(reader).get(record["id"], {})
        may_win = its_case.get("kind") == "conflict" and not (obstacle or record["counts"])
        records.append(record | {"seen": its_case["seen"] if may_win else None})
    values = {name: {r["values"][name] for r in own} for r in own[:1] for name in r["values"]}
    return {
        "records": records,
        "fields": [name for name, each in values.items() if each != {None}],
        "differing": [name for name, each in values.items() if len(each) > 1],
        "obstacle": obstacle,
    }


def to_overrule(reader: Reader, case_id: str) -> list[str]:
    """The records that would lose to this one. It is refused unless all are the asker's."""
    reader.asker.require(Right.DECIDE)
    case = own_case(reader, case_id)
    if case["kind"] != "conflict":
        return []
    every = _contenders(reader, case["case_id"])
    if not all(reader.asker.sees(record["values"].get("partner")) for record in every):
        raise ForbiddenError(_ONLY_FOR_ALL)
    return [record["id"] for record in every if record["id"] != case["case_id"]]


def _without_shared_line(reader: Reader, record: Row) -> Row:
    """A part of a composition names its whole line, which may hold other companies' money."""
    values = record["values"]
    if "line_amount" not in values or values["account"] in own_accounts(reader):
        return record
    return record | {"values": values | dict.fromkeys(("account", "line_amount", "reference"))}


def _contenders(reader: Reader, case_id: str) -> list[Row]:
    record_id = every_case(reader)[case_id]["record_id"]
    # In a memo of their own, so that many conflicts do not push out what every page needs.
    kept = reader.of_tables.get("contenders", Memo)
    return kept.get(record_id, partial(_read, reader.published, record_id))


def _read(published: Published, record_id: int) -> list[Row]:
    ids, found = ", ".join(map(str, [record_id, *rivals_of(published, record_id)])), []
    for table, fields in _FIELDS.items():
        query = f"select record_id, {fields} from silver.{table} where record_id in ({ids})"
        for values in published.engine.rows(f"{query} order by record_id"):
            number, counts = values.pop("record_id"), bool(values.pop("counts"))
            about = {"id": record_label(number), "counts": counts, **published.origin(number)}
            found.append(about | {"values": values})
    return found
