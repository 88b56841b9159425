"""From an order or a payment, forward to the statement lines that paid it."""

from collections import defaultdict
from collections.abc import Iterable

from lastro.core.errors import NotFoundError, RefusedError
from lastro.evidence.documents import LINKS, work_out_findings
from lastro.evidence.published import Published, open_published
from lastro.evidence.workings import query, sourced
from lastro.lake.engine import Row
from lastro.store.workspace import Workspace

_ROW = ("provider", "settlement_batch", "partner", "currency")
_SUBJECT = dict.fromkeys(("order_id", "provider", "payment_id"), "text")

_NAMED_PAYMENTS = """
    select distinct provider, payment_id from silver.current_events
    where lower(payment_id) = lower($payment)
        and lower(provider) is not distinct from lower(coalesce($provider, provider))
    order by all
"""
_NAMED_ORDERS = """
    select order_id from silver.orders where lower(order_id) = lower($order)
    union select order_id from found.orders where lower(order_id) = lower($order)
    union select order_id from silver.links where lower(order_id) = lower($order)
    order by all
"""
_ORDERS = """
    select
        record_id, order_id, order_date as date, currency, amount, status, customer, verdict,
        reason, detail
    from silver.orders
    semi join found.trail using (order_id)
    where is_current or record_id in (select record_id from gold.findings)
    order by order_id, record_id
"""
_INVOICES = """
    select
        record_id, invoice_id, number, issuer, date, currency, total as amount, status, verdict,
        reason, detail
    from silver.invoices
    semi join found.trail using (invoice_id)
    where type = 'invoice' and verdict <> 'duplicate' and not is_test
        and (status is not null or record_id in (select record_id from gold.findings))
    order by date, record_id
"""
_PAYMENTS = """
    select record_id, provider, payment_id, date, currency, charged, refunded, amount
    from found.payments
    semi join found.trail using (provider, payment_id)
    order by date, record_id
"""
_ON_TRAIL = """
    (order_id is null or order_id in (select order_id from found.trail))
    and (invoice_id is null or invoice_id in (select invoice_id from found.trail))
    and (payment_id is null or (coalesce(provider, ''), payment_id) in (
        select (coalesce(provider, ''), payment_id) from found.trail
    ))
"""
_LINKS = f"""
    {LINKS} where {_ON_TRAIL}
    order by kind desc, order_id, invoice_id, provider, payment_id, currency
"""
_REJECTED_LINKS = """
    select record_id, order_id, invoice_key, provider, payment_id, currency, amount, reason, detail
    from silver.links
    where record_id in (select record_id from gold.findings) and exists (
        select 1 from found.subject
        where subject.order_id = links.order_id or (
            subject.payment_id = links.payment_id
            and coalesce(subject.provider = links.provider, true)
        )
    )
    order by record_id
"""
_FINDINGS = """
    select * from found.findings
    where case document
        when 'order' then order_id in (select order_id from found.trail)
        when 'invoice' then invoice_id in (select invoice_id from found.trail)
        else (provider, payment_id) in (select (provider, payment_id) from found.trail)
    end
    order by finding, date, record_id, detail
"""
_EVENTS = """
    select
        record_id, record_id as id, provider, payment_id, installment, type, kind,
        coalesce(partner, recipient) as partner, order_id, event_date, sale_date, due_date,
        settlement_batch, currency, amount, reported_fee, contract_version_id, verdict, is_counted,
        reason, detail
    from silver.current_events as events
    semi join found.trail
        on trail.payment_id = events.payment_id
        and trail.provider is not distinct from events.provider
    order by provider, payment_id, installment, event_date, record_id
"""
_ALLOCATIONS = """
    select record_id, partner, settlement_batch, gross, fee, tax_withheld, expected, provision
    from found.trail_allocations
    order by record_id, partner
"""
_ROWS = f"""
    select
        {", ".join(_ROW)}, due_date, status, expected, payable, confirmed, difference,
        parts.* exclude ({", ".join(_ROW)})
    from gold.fact_reconciliation
    join (
        select
            {", ".join(_ROW)}, sum(expected) as part, sum(gross) as part_gross,
            sum(fee) as part_fee, sum(tax_withheld) as part_tax_withheld,
            sum(provision) as part_provision
        from found.trail_allocations
        group by all
    ) as parts using ({", ".join(_ROW)})
    order by due_date, {", ".join(_ROW)}
"""
_LINES = f"""
    select
        record_id, provider, settlement_batch, partner, matches.currency, date, account,
        lines.amount, matches.amount as matched, description, method
    from silver.statement_lines as lines
    join (
        select * from gold.matches semi join found.trail_allocations using ({", ".join(_ROW)})
    ) as matches using (record_id)
    order by date, record_id
"""


def explain_payment(workspace: Workspace, *, payment: str, provider: str | None = None) -> Row:
    """`provider` is needed only where several have a payment with this id."""
    with open_published(workspace) as published:
        named = payments_named(published, payment, provider)
        if len(named) > 1:
            choices = (f"--payment {r['payment_id']} --provider {r['provider']}" for r in named)
            raise RefusedError(f"several payments fit. Choose one: {'; '.join(choices)}")
        return follow(published, named[0])


def explain_order(workspace: Workspace, *, order: str) -> Row:
    """An order that was never received is followed too, if some record names it."""
    with open_published(workspace) as published:
        named = orders_named(published, order)
        if len(named) > 1:
            choices = (f"--order {row['order_id']}" for row in named)
            raise RefusedError(f"several orders fit. Choose one: {'; '.join(choices)}")
        return follow(published, named[0])


def payments_named(published: Published, payment: str, provider: str | None) -> list[Row]:
    """At least one. Case counts only where it tells them apart."""
    published.require_publication()
    named = published.engine.rows(_NAMED_PAYMENTS, payment=payment, provider=provider)
    # A record that lost its provider is no second payment.
    named = [row for row in named if row["provider"]] or named
    named = [row for row in named if row["payment_id"] == payment] or named
    named = [row for row in named if row["provider"] == provider] or named
    if not named and provider:
        raise NotFoundError(f"no published event of {provider} has the payment {payment}")
    if not named:
        raise NotFoundError(f"no published event has the payment {payment}")
    return named


def orders_named(published: Published, order: str) -> list[Row]:
    published.require_publication()
    work_out_findings(published)
    named = published.engine.rows(_NAMED_ORDERS, order=order)
    if not named:
        raise NotFoundError(f"no published order, invoice, link or event has the order {order}")
    return [row for row in named if row["order_id"] == order] or named


def follow(published: Published, subject: Row) -> Row:
    engine = published.engine
    work_out_findings(published)
    engine.load("found.subject", _SUBJECT, [subject])
    engine.execute(query("trail"))
    events, rows = sourced(published, _EVENTS), engine.rows(_ROWS)
    allocations = _grouped(engine.rows(_ALLOCATIONS), ("record_id",))
    for event in events:
        event["allocations"] = allocations[(event.pop("id"),)]
    lines = _grouped(sourced(published, _LINES), _ROW)
    for row in rows:
        row["lines"] = lines[tuple(row[name] for name in _ROW)]
    return {
        **dict.fromkeys(_SUBJECT),
        **subject,
        "orders": sourced(published, _ORDERS),
        "invoices": sourced(published, _INVOICES),
        "payments": sourced(published, _PAYMENTS),
        "links": sourced(published, _LINKS),
        "quarantined_links": sourced(published, _REJECTED_LINKS),
        "events": events,
        "rows": rows,
        "findings": sourced(published, _FINDINGS),
    }


def _grouped(rows: Iterable[Row], key: tuple[str, ...]) -> dict[tuple[object, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.pop(name) for name in key)].append(row)
    return groups
