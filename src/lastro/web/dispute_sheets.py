"""The workbook that settles a dispute."""

from fastapi import Response

from lastro.evidence.scoped.disputes import Dispute
from lastro.evidence.scoped.reader import Row
from lastro.formats.sheet_writing import Sheet
from lastro.web.answers import download_sheets, worded_sheet
from lastro.web.cells import arithmetic, in_words, sentence
from lastro.web.visit import Visit

_OF_ROW = """partner name provider settlement_batch currency due_date status gross fees tax_withheld
    expected carried_in for_others diverted via_balance payable confirmed difference cause"""
_ROWS = """due_date provider settlement_batch status gross fees tax_withheld expected carried_in
    for_others diverted via_balance payable confirmed difference provision"""
_OF_A_PERIOD = ("paid_per_provider", "balance_movements", "balance")
_EVENTS = """event_date settlement_batch type payment_id installment contract_version_id gross fee
    tax_withheld expected provision arithmetic source_file source_record_id"""
_RULES = """contract_version_id valid_from valid_to reference_date share split_base fee_terms
    provision_rate residual refund_returns_fee approver source_file"""
_RECORDS = "kind date settlement_batch amount detail source_file source_record_id"


def dispute_download(visit: Visit, dispute: Dispute) -> Response:
    language, subject = visit.language, dispute.subject
    events = [
        event | {"arithmetic": arithmetic(language, event["steps"])} for event in dispute.events
    ]
    more = [name for name in _OF_A_PERIOD if any(name in row for row in dispute.rows)]
    sheets = [
        _cover(visit, subject),
        worded_sheet(language, "rows", [*_ROWS.split(), *more], dispute.rows),
        worded_sheet(language, "events", _EVENTS.split(), events),
        worded_sheet(language, "rules", _RULES.split(), dispute.rules),
        worded_sheet(language, "records", _RECORDS.split(), dispute.records),
        worded_sheet(language, "originals", ["source_file", "sha256"], dispute.originals),
    ]
    what = subject.get("settlement_batch") or subject["to"] or visit.workspace.today()
    return download_sheets(f"lastro {subject['partner']} {what}", sheets)


def _cover(visit: Visit, subject: Row) -> Sheet:
    language = visit.language
    if "movements" in subject:
        names = ("partner", "name", "currency", "filtered_by", "from", "to", "status", "opening")
        facts = [
            (name, subject[name]) for name in names if name not in ("from", "to") or subject[name]
        ]
        facts += [*subject["movements"].items(), ("closing", subject["closing"])]
        facts += subject["closing_parts"].items()
    else:
        facts = [
            (name, subject[name]) for name in _OF_ROW.split() if name != "cause" or subject[name]
        ]
    facts.append(("publication", str(visit.reader.publication_id)))
    unknown = language.say("unknown")
    rows = [
        {
            "item": language.label(name),
            "value": unknown if value is None else in_words(language, name, value),
        }
        for name, value in facts
    ]
    notes = [
        language.say("Expected = gross - fees - tax withheld. Difference = confirmed - payable."),
        language.say(
            "Each part is its share of the whole, rounded down. The contract says who gets the "
            "cents left over, and ≈ marks a rounded figure."
        ),
        language.say("An empty amount is unknown, and not zero."),
        language.say("To check an original, compare its SHA-256 with the one on the last sheet."),
    ]
    if subject.get("quarantine_owner"):
        notes.insert(0, language.message(subject["advice"]))
    notes += [sentence(language.message(text)) for text in subject.get("partial_because", ())]
    if providers := subject.get("unknown_openings"):
        notes.append(
            language.say(
                "{providers} keeps a balance for this partner, and its opening value was never "
                "given. So the balances are unknown.",
                providers=", ".join(providers),
            )
        )
    if earlier := subject.get("earlier_unconfirmed_rows"):
        notes.append(
            language.say(
                "The opening balance holds {count} earlier row(s) whose credit is not known yet.",
                count=earlier,
            )
        )
    if others := subject.get("other_currencies"):
        notes.append(
            language.say("Not in these amounts: {currencies}.", currencies=", ".join(others))
        )
    rows += [{"item": None, "value": None}, *({"item": note, "value": None} for note in notes)]
    return worded_sheet(language, "summary", ["item", "value"], rows)
