"""Writing settled terms as a contracts file, and importing it as any other."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from lastro.assistant.clauses.settling import Standing, Supplied, settle
from lastro.assistant.clauses.terms import ALL, NONE, YES, partners_in
from lastro.core.contracts import Contract
from lastro.core.errors import InputError, RefusedError
from lastro.core.money import format_cents, format_rate
from lastro.evidence.scoped import suggested
from lastro.evidence.scoped.reader import Reader, Row
from lastro.formats.contracts import parse_contracts
from lastro.registry.access import Right
from lastro.registry.drafts import import_contracts
from lastro.review.suggested.readings import record_citations
from lastro.store.workspace import Workspace

_PLAIN = "id currency reference_date fee_rate fee_fixed provision_rate split_base residual"
_FILE_NAME = "clauses.toml"


def settled(reader: Reader, number: int, supplied: Supplied) -> Row:
    """A reading with its `terms`, and the keys of those that are still `open`."""
    reading = suggested.reading(reader, number)
    terms = settle(reading, supplied, *suggested.registered(reader))
    still_open = [term.key for term in terms if term.value is None]
    raw = ("parties", "found", "doubts")
    return {k: v for k, v in reading.items() if k not in raw} | {"terms": terms, "open": still_open}


def draft_version(workspace: Workspace, reader: Reader, number: int, supplied: Supplied) -> str:
    """Returns the draft's id. Whoever drafts is its author, and so cannot approve it."""
    reader.asker.require(Right.OPERATE)
    reading, author = settled(reader, number, supplied), reader.asker.actor
    if reading["open"]:
        raise RefusedError(f"these terms are still open: {', '.join(reading['open'])}")
    terms: list[Standing] = reading["terms"]
    values = {term.key: str(term.value) for term in terms}
    partners, contracts = suggested.registered(reader)
    before = contracts.get(values["id"]) if values.get("keeps_rules") == YES else None
    lines = [*_preamble(reading, author.name), *_contract(values), *_kept_rules(before)]
    data = "".join(f"{line}\n" for line in lines).encode()
    try:
        [(contract, _)] = parse_contracts(data, _FILE_NAME).contracts
        if strangers := set(contract.partner_ids()) - partners.keys():
            raise RefusedError(
                f"{min(strangers)} is not a partner: register it first, with its accounts"
            )
        # First, so that no crash leaves a draft without its passages.
        digest = hashlib.sha256(data).hexdigest()
        record_citations(workspace, author, digest, number, [asdict(term) for term in terms])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, _FILE_NAME).write_bytes(data)
            drafted = import_contracts(workspace, Path(folder, _FILE_NAME), author).contracts
    except InputError as error:
        raise RefusedError(error.cause) from error
    if not drafted:
        raise RefusedError(
            f"a version of {contract.id} with these very terms is already registered"
        )
    return drafted[0]


def _preamble(reading: Row, author: str) -> Iterator[str]:
    yield f"# From reading {reading['id']}, of the document whose SHA-256 is {reading['sha256']}"
    for term in reading["terms"]:
        whose = "quoted" if term.state == "quoted" else f"{term.state}, by {_text(author)}"
        yield f"# {term.key} = {term.value}: {whose}"
        for passage in term.passages:
            yield f"#   {passage['place']}: {_text(passage['quote'])}"


def _contract(values: dict[str, str]) -> Iterator[str]:
    yield "[[contracts]]"
    for key in _PLAIN.split():
        if key == "id" or values.get(key, NONE) != NONE:
            yield f"{key} = {_text(values[key])}"
    yield from (
        f"{key} = {values[key]}" for key in ("valid_from", "valid_to") if values[key] != NONE
    )
    for key in ("refund_returns_fee", "corrects"):
        yield f"{key} = {json.dumps(values.get(key) == YES)}"
    shares = _by_partner(values, "share")
    provisions = _by_partner(values, "provision_rate")
    bearers = {}
    for what in ("fee", "chargeback"):
        listed = values[f"{what}_bearers"]
        bearers[what] = set(shares) if listed == ALL else partners_in(listed)
    if strangers := set(provisions).union(*bearers.values()) - shares.keys():
        raise RefusedError(f"a term is about {min(strangers)}, who has no share")
    yield "shares = ["
    for partner, share in shares.items():
        fields: Row = {
            "partner": partner,
            "share": share,
            "provision_rate": provisions.get(partner),
        }
        yield f"  {_table(fields | {f'bears_{w}': partner in who for w, who in bearers.items()})},"
    yield "]"


def _by_partner(values: dict[str, str], term: str) -> dict[str, str]:
    own = (key for key in values if key.startswith(f"{term}:") and values[key] != NONE)
    return {key.partition(":")[2]: values[key] for key in own}


def _kept_rules(before: Contract | None) -> Iterator[str]:
    """What the approved version has, and a document is not read for."""
    if before is None:
        return
    fees = [
        {
            "method": fee.method,
            "installments": fee.most_installments
            and f"{fee.fewest_installments}-{fee.most_installments}",
            "fee_rate": None if fee.rate_ppm is None else format_rate(fee.rate_ppm),
            "fee_fixed": None if fee.fixed_cents is None else format_cents(fee.fixed_cents),
        }
        for fee in before.fee_terms
    ]
    rules = [
        {name: value for name, value in rule.conditions if name != "partner"}
        | {"partners": [value for name, value in rule.conditions if name == "partner"] or None}
        for rule in before.rules
    ]
    yield f"accepted_fees = {_text(before.accepted_fees)}"
    yield f"fees = [{', '.join(map(_table, fees))}]"
    yield f"applies_to = [{', '.join(map(_table, rules))}]"


def _table(fields: Row) -> str:
    return "{ " + ", ".join(f"{k} = {_text(v)}" for k, v in fields.items() if v is not None) + " }"


def _text(value: object) -> str:
    """JSON's strings, lists and booleans are TOML's too, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
