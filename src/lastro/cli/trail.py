"""An order's or a payment's trail, as a person reads it."""

from collections.abc import Callable, Iterator
from typing import Any

from lastro.cli.output import display, say

Item = dict[str, Any]


def show_trail(found: Item) -> None:
    if found["order_id"] is None:
        say(f"Payment {found['payment_id']} of {display(found['provider'])}")
    else:
        say(f"Order {found['order_id']}")
    sections: tuple[tuple[str, str, Callable[[Item], Iterator[str]]], ...] = (
        ("Orders", "orders", _order),
        ("Invoices", "invoices", _invoice),
        ("Payments", "payments", _payment),
        ("Links", "links", _link),
        ("Links in quarantine", "quarantined_links", _quarantined_link),
        ("Events", "events", _event),
        ("Reconciliation", "rows", _row),
        ("Findings", "findings", _finding),
    )
    for title, key, describe in sections:
        if found[key] or key in ("events", "rows"):
            say(f"\n{title}")
            for line in [line for item in found[key] for line in describe(item)] or ["(none)"]:
                say(f"  {line}")


def _facts(*facts: object) -> str:
    return ", ".join(display(fact) for fact in facts if fact is not None)


def _money(item: Item, name: str = "amount") -> str:
    if item[name] is None:
        return "amount unknown"
    return f"{display(item['currency'])} {display(item[name])}"


def _figures(item: Item, names: str) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {display(item[name])}" for name in names.split())


def _source(item: Item) -> str:
    return f"    {item['source_file']}, record {item['source_record_id']}"


def _objection(item: Item) -> str | None:
    return item["reason"] and f"in quarantine as {item['reason']}: {item['detail']}"


def _documents(item: Item) -> str:
    keys = {"order": "order_id", "invoice": "invoice_id", "payment": "payment_id"}
    return " and ".join(f"{kind} {item[key]}" for kind, key in keys.items() if item.get(key))


def _order(order: Item) -> Iterator[str]:
    yield _facts(
        order["order_id"], order["date"], _money(order), order["status"], _objection(order)
    )
    yield _source(order)


def _invoice(invoice: Item) -> Iterator[str]:
    standing = invoice["status"] or _objection(invoice)
    yield _facts(invoice["invoice_id"], invoice["date"], _money(invoice), standing)
    yield _source(invoice)


def _payment(payment: Item) -> Iterator[str]:
    name = f"{payment['payment_id']} of {payment['provider']}"
    is_reduced = payment["amount"] != payment["charged"]
    before = _figures(payment, "charged refunded") if is_reduced else None
    yield _facts(name, payment["date"], _money(payment), before)


def _link(link: Item) -> Iterator[str]:
    basis = "declared" if link["basis"] == "declared" else f"by {link['basis']}"
    yield f"{_documents(link)}: {_facts(_money(link), basis, link['detail'])}"
    yield _source(link)


def _quarantined_link(link: Item) -> Iterator[str]:
    names = _documents(link | {"invoice_id": link["invoice_key"]})
    yield f"{names}: {_facts(_money(link), _objection(link))}"
    yield _source(link)


def _event(event: Item) -> Iterator[str]:
    standing = _objection(event) or ("a duplicate" if event["verdict"] == "duplicate" else None)
    yield _facts(
        f"{event['type'] or 'event'} of {event['payment_id']}",
        event["kind"],
        f"instalment {display(event['installment'])}",
        event["partner"] and f"for {event['partner']}",
        event["event_date"],
        f"due {event['due_date']}" if event["type"] == "capture" and event["due_date"] else None,
        _money(event),
        standing or (None if event["is_counted"] else "replaced, and not counted"),
    )
    yield _source(event)
    for part in event["allocations"]:
        yield f"    {part['partner']}: {_figures(part, 'gross fee tax_withheld expected')}"


def _row(row: Item) -> Iterator[str]:
    yield (
        f"Batch {row['settlement_batch']} of {row['provider']}, partner {row['partner']}, "
        f"due {row['due_date']}: {row['status']}"
    )
    yield f"    {_money(row, 'part')} of the row's {_figures(row, 'expected confirmed difference')}"
    for line in row["lines"]:
        whole = "" if line["matched"] == line["amount"] else f" of {display(line['amount'])}"
        amount = f"{display(line['matched'])}{whole}"
        facts = _facts(line["date"], amount, line["description"], f"matched by {line['method']}")
        yield f"    statement line: {facts}"
        yield f"    {_source(line)}"


def _finding(finding: Item) -> Iterator[str]:
    subject = finding[f"{finding['document']}_id"]
    yield f"{finding['finding']}: {_facts(subject, _money(finding, 'at_stake'), finding['detail'])}"
