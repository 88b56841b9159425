"""The records behind a row of the reconciliation, whose transfers are in `work.row_transfers`."""

from collections.abc import Iterator

from lastro.core.money import format_rate
from lastro.evidence.causes import Causes
from lastro.evidence.published import Published
from lastro.evidence.reversals import reversals_of_row
from lastro.lake.engine import Row
from lastro.pipeline.catalog import standing_rows
from lastro.pipeline.loads import record_label
from lastro.review.decisions import ROW_KEY

OF_ROW = " and ".join(f"{name} = ${name}" for name in ROW_KEY)

_TRANSFERS = """
    select record_id, type, payment_id, installment, event_date, contract_version_id, expected
    from work.row_transfers
    order by record_id
    limit $most
"""
# The debt comes from the rows since the last one that took none over.
_DEBTS = f"""
    with earlier as (
        select *, row_number() over (order by due_date, settlement_batch) as turn
        from gold.fact_reconciliation
        where provider = $provider and partner = $partner and currency = $currency
            and (due_date, settlement_batch) < ($due_date, $settlement_batch)
    )
    select record_id, type, payment_id, settlement_batch, event_date, expected
    from ({standing_rows("gold.fact_transfers")})
    where provider = $provider and partner = $partner and currency = $currency
        and settlement_batch in (
            select settlement_batch from earlier
            where turn >= (select coalesce(max(turn), 0) from earlier where carried_in = 0)
        )
    order by expected >= 0, record_id
    limit $most
"""
_OPENING_DEBT = """
    select *, to_money(-debt_cents) as amount
    from registry.openings
    where provider = $provider and partner = $partner and currency = $currency and debt_cents > 0
"""
_MATCHED_LINES = f"""
    select record_id, date, matches.amount, account, description, method, basis
    from (select * from gold.matches where {OF_ROW}) as matches
    join silver.statement_lines using (record_id)
    order by record_id
"""
_OPEN_CREDITS = """
    select record_id, date, amount, account, description, partner
    from gold.unmatched_credits
    where partner = $partner and date between $first_day - 5 and $due_date + 30
    order by record_id
"""
_MOVEMENTS = """
    select record_id, event_date, amount, kind, partner
    from silver.current_events
    where type = 'movement' and is_counted and provider = $provider
        and $batch in (
            settlement_batch, coalesce(payment_id, event_ref), 'payout ' || settlement_batch
        )
        and coalesce(partner, $partner) = $partner
    order by record_id
"""
_QUARANTINED = """
    select record_id, event_date, amount, type, payment_id, reason, partner
    from silver.current_events
    where verdict = 'rejected' and record_id in (select record_id from gold.findings)
        and ((provider, settlement_batch) = ($provider, $batch) or list_contains($named, record_id))
    order by record_id
"""
_HAS_OTHERS = """
    select bool_or(type = 'movement') as movements, bool_or(verdict = 'rejected') as rejected
    from silver.event_totals
    where provider = $provider
"""
_COVERING = """
    select distinct batch_id, account, first_day, last_day
    from silver.coverage join registry.accounts using (account)
    where $due_date between first_day and last_day
        and $due_date between coalesce(valid_from, first_day) and coalesce(valid_to, last_day)
        and partner = (
            select coalesce(paid_by, partner) from registry.partners where partner = $partner
        )
    order by all
"""
_TERMS = """
    select * exclude (approved_at)
    from registry.contract_versions
    left join (select * from registry.shares where coalesce(partner, $partner) = $partner)
        using (contract_version_id)
    where list_contains($versions, contract_version_id)
    order by valid_from, contract_version_id
"""
_RATES = """
    with rated as (
        select
            record_id,
            list_filter(rates_in(tax_rates), lambda rate: rate.partner = $partner)[1] as rate
        from silver.current_events
        where tax_rates is not null and record_id in (select record_id from work.row_transfers)
    )
    select distinct
        contract_version_id, rate.month, rate.ppm, approver, source_file, policy_version_id
    from work.row_transfers
    left join rated using (record_id)
    left join registry.tax_rates on tax_rates.partner = $partner and tax_rates.month = rate.month
    where type = 'settlement' or is_reversal(type)
    order by all
"""


def contract_terms(published: Published, partner: str, versions: list[str]) -> list[Row]:
    return published.engine.rows(_TERMS, partner=partner, versions=versions)


def evidence_of(
    published: Published,
    row: Row,
    terms: list[Row],
    causes: Causes,
    leads: list[Row],
    most_events: int | None,
) -> list[Row]:
    transfers = published.engine.rows(_TRANSFERS, most=most_events)
    rates = published.engine.rows(_RATES, partner=row["partner"])
    return [
        *_bank_evidence(published, row, leads),
        *(_contract_evidence(version, rates) for version in terms),
        *map(_rate_evidence, {r["month"]: r for r in rates if r["month"]}.values()),
        *_debt_evidence(published, row, most_events),
        *_provider_evidence(published, row, causes, transfers),
    ]


def _item(kind: str, origin: Row, detail: str, date: object, amount: object, facts: Row) -> Row:
    return {
        "kind": kind,
        **origin,
        "date": date,
        "amount": amount,
        "detail": detail,
        "facts": facts,
    }


def _picked(row: Row, names: str) -> Row:
    return {name: row[name] for name in names.split()}


def _of_record(published: Published, record: Row) -> Row:
    return {"id": record_label(record["record_id"]), **published.origin(record["record_id"])}


def _of_version(version: Row, column: str) -> Row:
    return {
        "id": version[column],
        "source_file": version["source_file"],
        "source_record_id": version[column],
    }


def _bank_evidence(published: Published, row: Row, leads: list[Row]) -> Iterator[Row]:
    engine, partner, due_date = published.engine, row["partner"], row["due_date"]
    for line in engine.rows(_MATCHED_LINES, **{name: row[name] for name in ROW_KEY}):
        method = " ".join(filter(None, (line["method"], line["basis"])))
        detail = f"{line['description'] or 'no description'} (matched by {method})"
        origin, facts = _of_record(published, line), _picked(line, "account description method")
        yield _item("statement_line", origin, detail, line["date"], line["amount"], facts)
    reversals = list(reversal_evidence(published, row))
    yield from reversals
    if row["status"] not in ("difference", "awaiting_statement", "unmatched", "missing_credit"):
        return
    days = {"first_day": row["first_event_date"], "due_date": due_date}
    ids = {lead["record_id"] for lead in leads}
    others = engine.rows(_OPEN_CREDITS, partner=partner, **days)
    for line in leads + [other for other in others if other["record_id"] not in ids]:
        is_lead, why = line["record_id"] in ids, "(matches no row)"
        if is_lead and line["partner"] == partner:
            why = "(matches no row, and is of the amount that is missing)"
        elif is_lead:
            why = f"(matches no row, and is of the missing amount, in {line['account']})"
        detail = f"{line['description'] or 'no description'} {why}"
        origin = _of_record(published, line)
        facts = _picked(line, "account description partner") | {"is_lead": is_lead}
        yield _item("unmatched_credit", origin, detail, line["date"], line["amount"], facts)
    if row["status"] == "missing_credit" and not reversals:
        files = {load.batch_id: load.source_file for load in published.loads.values()}
        for span in engine.rows(_COVERING, partner=partner, due_date=due_date):
            load = span["batch_id"]
            origin = {"id": load, "source_file": files[load], "source_record_id": None}
            detail = f"covers {span['account']} from {span['first_day']} to {span['last_day']}"
            facts = _picked(span, "account first_day last_day")
            yield _item("statement", origin, detail, None, None, facts)


def reversal_evidence(published: Published, row: Row) -> Iterator[Row]:
    """A line that was undone in part is a `statement_line`, with what is left as its amount."""
    reversals = reversals_of_row(published, row)
    for each in {r["undone_id"]: r for r in reversals if r["is_whole"]}.values():
        origin, text = (
            _of_record(published, {"record_id": each["undone_id"]}),
            each["undone_description"],
        )
        detail, facts = (
            f"{text or 'no description'} (reversed)",
            {"account": each["account"], "description": text},
        )
        yield _item(
            "reversed_line", origin, detail, each["undone_date"], each["undone_amount"], facts
        )
    for each in reversals:
        undoes = record_label(each["undone_id"])
        what = undoes if each["is_whole"] else f"a part of {undoes}, which is shown without it"
        detail = f"{each['description'] or 'no description'} (undoes {what})"
        facts = _picked(each, "account description method is_whole") | {"undoes": undoes}
        origin = _of_record(published, each)
        yield _item("reversal", origin, detail, each["date"], each["amount"], facts)


def _rate_evidence(rate: Row) -> Row:
    detail = f"provision {format_rate(rate['ppm'])} in that month, approved by {rate['approver']}"
    facts = {"provision_rate": format_rate(rate["ppm"]), "approver": rate["approver"]}
    origin = _of_version(rate, "policy_version_id")
    return _item("tax_rate", origin, detail, rate["month"], None, facts)


def _contract_evidence(terms: Row, rates: list[Row]) -> Row:
    rate = terms["provision_rate_ppm"]
    agreed = "none" if rate is None else format_rate(rate)
    used = [
        f"{format_rate(r['ppm'])} by the rate of {r['month']:%Y-%m}" if r["month"] else agreed
        for r in rates
        if r["contract_version_id"] == terms["contract_version_id"]
    ]
    detail = (
        f"share {terms['share'] or 'none'}{' of the net' if terms['split_base'] == 'net' else ''}, "
        f"fee {terms['fee_terms']}, provision {' and '.join(used) or agreed}, "
        f"approved by {terms['approver']}"
    )
    facts = _picked(terms, "share split_base fee_terms valid_from valid_to reference_date approver")
    facts["provision_rate"] = None if rate is None else agreed
    origin = _of_version(terms, "contract_version_id")
    return _item("contract", origin, detail, terms["valid_from"], None, facts)


def _debt_evidence(published: Published, row: Row, most: int | None) -> Iterator[Row]:
    if not row["carried_in"]:
        return
    for debt in published.engine.rows(_OPENING_DEBT, **_picked(row, "provider partner currency")):
        origin, detail = _of_version(debt, "policy_version_id"), f"approved by {debt['approver']}"
        yield _item("opening_debt", origin, detail, None, debt["amount"], _picked(debt, "approver"))
    key = {name: row[name] for name in (*ROW_KEY, "due_date")}
    for event in published.engine.rows(_DEBTS, most=most, **key):
        facts = _picked(event, "type payment_id settlement_batch")
        detail = "{type} of {payment_id}, in the batch {settlement_batch}".format_map(facts)
        origin = _of_record(published, event)
        yield _item("carried_event", origin, detail, event["event_date"], event["expected"], facts)


def _provider_evidence(
    published: Published, row: Row, causes: Causes, transfers: list[Row]
) -> Iterator[Row]:
    """An event's amount is its effect on this partner's credit; in quarantine, its own."""

    def item(kind: str, event: Row, detail: str, amount: object, facts: str) -> Row:
        origin = _of_record(published, event)
        return _item(kind, origin, detail, event["event_date"], amount, _picked(event, facts))

    for charge in causes.charges:
        whose = "for this partner" if charge["partner"] else "names no partner"
        detail = f"{charge['type']} of kind {charge['kind'] or 'unknown'}, {whose}"
        yield item("provider_charge", charge, detail, -charge["reported"], "type kind partner")
    batch = {"provider": row["provider"], "batch": row["settlement_batch"]}
    # Most batches have neither, and looking for them is a pass over all events.
    [has] = published.engine.rows(_HAS_OTHERS, provider=row["provider"])
    for event in (
        published.engine.rows(_MOVEMENTS, partner=row["partner"], **batch)
        if has["movements"]
        else ()
    ):
        detail = event["kind"] or "of no known kind"
        yield item("provider_movement", event, detail, event["amount"], "kind partner")
    blamed = {event["record_id"] for event in causes.held}
    named = [0, *blamed, *(event["record_id"] for event in causes.in_doubt)]
    may_have = has["rejected"] or causes.held or causes.in_doubt
    held = published.engine.rows(_QUARANTINED, named=named, **batch) if may_have else []
    for event in sorted(held, key=lambda event: event["record_id"] not in blamed):
        event["explains"] = event["record_id"] in blamed
        what = f"{event['type'] or 'event'} of {event['payment_id'] or '?'}"
        detail = f"{what}, not counted: {event['reason']}"
        detail = f"{detail}. It accounts for the difference" if event["explains"] else detail
        facts = "type payment_id reason partner explains"
        yield item("quarantined_event", event, detail, event["amount"], facts)
    for event in transfers:
        detail = f"{event['type']} of {event['payment_id']}, instalment {event['installment']}"
        yield item(
            "provider_event", event, detail, event["expected"], "type payment_id installment"
        )
