"""One row of the reconciliation, taken back to the records that it rests on."""

from collections.abc import Collection

from lastro.core.errors import NotFoundError, RefusedError
from lastro.core.money import to_decimal
from lastro.evidence.cases import usual_owner
from lastro.evidence.causes import QUARANTINED, Causes, find_causes
from lastro.evidence.leads import find_leads
from lastro.evidence.published import Published, open_published
from lastro.evidence.row_records import OF_ROW, contract_terms, evidence_of
from lastro.lake.engine import Row, among
from lastro.pipeline.catalog import standing_rows
from lastro.review.decisions import ROW_KEY
from lastro.store.workspace import Workspace

# Gathered once, since it is the one pass over all transfers.
_GATHER = f"""
    create or replace table work.row_transfers as
    select * from ({standing_rows("gold.fact_transfers")}) where {OF_ROW}
"""
_COMPOSITION = """
    select
        type, installment, contract_version_id, count(*) as events, sum(gross) as gross,
        sum(fee) as fees, sum(tax_withheld) as tax_withheld, sum(expected) as expected,
        sum(provision) as provision
    from work.row_transfers
    group by type, installment, contract_version_id
    order by type <> 'settlement', type, installment, contract_version_id
"""
_ADVICE = {
    "reconciled": "The bank shows what was payable.",
    "carried_forward": "Nothing is payable. Any debt goes on to the partner's next batch.",
    "awaiting_statement": "Ingest a statement of each of the partner's accounts that covers the "
    "due date and the next business day. --covers states a period that the file does not.",
    "unmatched": "The partner has credits on those days, and nothing ties one to this batch. "
    "`lastro report suggestions` ranks them.",
    "paid_per_provider": "The provider says that it paid. No statement confirms it.",
    "in_provider_balance": "The money stays with the provider until a payout: see `lastro report "
    "balances`.",
    "diverted": "The provider paid a lender, in the partner's place.",
    "returned": "The payout failed, and its money is back in the provider's balance.",
    "missing_credit": "The statement covers the due date and shows no credit for this batch. Ask "
    "the provider when, and into which account, it was paid.",
    "difference": "No record explains {unexplained:,f} of the difference. Ask the provider for "
    "the breakdown of this batch.",
    "reversed": "The bank reversed what was paid for this batch. Ask why, and when it will be paid "
    "again.",
    "explained": "The provider's records explain it. Check that the contract allows the charge.",
    "held": "Records in quarantine account for it. The finance team must settle them first: "
    "there is nothing to ask the provider yet.",
    "in_doubt": "No record explains {unexplained:,f} of the difference, but the batch has records "
    "in quarantine. The finance team must settle them before the provider is asked.",
    "lead": "A credit that matches no row is of just the amount that is missing. The finance "
    "team can link it if it pays this batch: an equal amount alone is no match.",
}


def explain(
    workspace: Workspace,
    *,
    batch: str,
    partner: str,
    provider: str | None = None,
    currency: str | None = None,
) -> Row:
    """`provider` and `currency` are needed only where several rows share a batch and a partner."""
    with open_published(workspace) as published:
        published.require_publication()
        return explain_row(published, find_row(published, batch, partner, provider, currency))


def explain_row(published: Published, row: Row, most_events: int | None = None) -> Row:
    """`most_events` caps each kind of provider's event in the evidence, and no figure."""
    engine = published.engine
    engine.execute(_GATHER, **{name: row[name] for name in ROW_KEY})
    composition = engine.rows(_COMPOSITION)
    versions = sorted({part["contract_version_id"] for part in composition})
    terms = contract_terms(published, row["partner"], versions)
    [causes] = find_causes(published, [row])
    [leads] = find_leads(published, [row], [causes])
    evidence = evidence_of(published, row, terms, causes, leads, most_events)
    explained = to_decimal(sum(causes.explained.values()))
    unexplained = causes.unexplained(row["difference"])
    step = _next_step(row, causes, leads, evidence)
    held = (causes.held or causes.in_doubt) if step in ("held", "in_doubt") else []
    return row | {
        "cause": causes.cause_of(row["difference"]),
        "causes": [{"cause": c, "amount": to_decimal(n)} for c, n in causes.explained.items()],
        "explained": None if unexplained is None else explained,
        "unexplained": unexplained,
        "advice": _ADVICE[step].format(unexplained=abs(unexplained or 0)),
        "quarantine_owner": usual_owner(published, QUARANTINED, held[0]["reason"])
        if held
        else None,
        "contract_version_ids": versions,
        "as_reported": any(version["is_as_reported"] for version in terms),
        "composition": composition,
        "evidence": evidence,
    }


def _next_step(row: Row, causes: Causes, leads: list[Row], evidence: list[Row]) -> str:
    """All who see the row get the same advice, so it tells of no other partner's credit."""
    unexplained = causes.unexplained(row["difference"])
    if causes.explained and not unexplained:
        return "held" if causes.cause_of(row["difference"]) == QUARANTINED else "explained"
    if row["difference"] and any(lead["partner"] == row["partner"] for lead in leads):
        return "lead"
    undone = sum(item["amount"] for item in evidence if item["kind"] == "reversal")
    if undone and unexplained and (row["status"] == "missing_credit" or unexplained == undone):
        return "reversed"
    return "in_doubt" if row["difference"] and causes.in_doubt else str(row["status"])


def find_row(
    published: Published,
    batch: str,
    partner: str,
    provider: str | None,
    currency: str | None,
    *,
    partners: Collection[str] | None = None,
) -> Row:
    """Among the rows of `partners`, or else of all."""
    rows = published.engine.rows(
        f"""select * from gold.fact_reconciliation
        where lower(settlement_batch) = lower($batch) and lower(partner) = lower($partner)
            and {among("partner", partners)}""",
        batch=batch,
        partner=partner,
    )
    rows = [
        r for r in rows if provider in (None, r["provider"]) and currency in (None, r["currency"])
    ]
    rows = [r for r in rows if (r["settlement_batch"], r["partner"]) == (batch, partner)] or rows
    if not rows:
        raise NotFoundError(
            f"no row has the batch {batch} and the partner {partner}: "
            "`lastro report reconciliation` lists them"
        )
    if len(rows) > 1:
        choices = sorted(f"--provider {r['provider']} --currency {r['currency']}" for r in rows)
        raise RefusedError(f"several rows fit. Choose one: {'; '.join(choices)}")
    return rows[0]
