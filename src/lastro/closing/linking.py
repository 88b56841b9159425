"""A person's word on which statement line pays which row. It counts from the next run."""

import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from lastro.closing.deciding import open_to_decide
from lastro.core.errors import RefusedError
from lastro.evidence.explanation import find_row
from lastro.evidence.line_copies import copies_of_decided
from lastro.evidence.published import Published
from lastro.evidence.reversals import accepted_line, reversals_touching
from lastro.evidence.suggestions import suggestions
from lastro.formats.policies import MAX_DAYS_LATE, parse_wording
from lastro.lake.engine import Row
from lastro.registry.audit import Actor
from lastro.registry.drafts import import_contracts
from lastro.review.decisions import ROW_KEY, Action, record_decisions
from lastro.store.workspace import Workspace

_ROW = (
    f"select 1 from gold.fact_reconciliation where {' and '.join(f'{n} = ${n}' for n in ROW_KEY)}"
)
_HOLDERS = """
    select 1
    from registry.accounts
    join registry.partners
        on accounts.partner in (partners.partner, if($is_debit, partners.paid_by, null))
    where account = $account and partners.partner = $partner
        and $date between coalesce(valid_from, $date) and coalesce(valid_to, $date)
"""


@dataclass(frozen=True)
class Pair:
    """`line` is as `report unmatched` names it. The rest names a row, as `explain` takes it."""

    line: str
    batch: str
    partner: str
    provider: str | None = None
    currency: str | None = None


def link(
    workspace: Workspace, actor: Actor, pair: Pair, reason: str, amount: Decimal | None = None
) -> list[str]:
    """Give the row `amount` of the line, or all that other links leave. Returns its case's id."""
    with open_to_decide(workspace) as published:
        line, row = _find(published, pair)
        holders = published.engine.rows(
            _HOLDERS,
            partner=row["partner"],
            is_debit=line["amount"] < 0,
            **{name: line[name] for name in ("account", "date")},
        )
        if not holders:
            raise RefusedError(
                f"{line['line']} is in {line['account']}, which was not {row['partner']}'s "
                f"account on {line['date']}"
            )
        if line["currency"] != row["currency"]:
            raise RefusedError(f"the line is in {line['currency']}, the row in {row['currency']}")
        others = _links(published, line["record_id"])
        others.pop(tuple(row[name] for name in ROW_KEY), None)
        left = _not_undone(published, line) - sum(others.values())
        if others and left <= 0:
            rows = ", ".join(f"batch {batch} of {partner}" for _, batch, partner, _ in others)
            raise RefusedError(
                f"{line['line']} has 0.00 left, since it is linked to {rows}: "
                "use `lastro match unlink` first"
            )
        amount = left if amount is None else amount
        if not 0 < amount <= left:
            raise RefusedError(f"a link takes more than 0.00, and {line['line']} has {left} left")
        if amount.quantize(left) != amount:
            raise RefusedError(f"{amount} has a fraction of a cent")
        pairs = [(line["record_id"], *(row[name] for name in ROW_KEY), amount)]
        return _record(published, actor, pairs, reason)


def unlink(workspace: Workspace, actor: Actor, pair: Pair, reason: str) -> list[str]:
    """Say that the line does not pay the row, whatever any method finds."""
    with open_to_decide(workspace) as published:
        line, row = _find(published, pair)
        pairs = [(line["record_id"], *(row[name] for name in ROW_KEY), None)]
        return _record(published, actor, pairs, reason)


def confirm(
    workspace: Workspace,
    actor: Actor,
    suggestion: str,
    reason: str,
    *,
    draft_rule: bool = False,
    wording: str | None = None,
) -> list[str]:
    """Link what a suggestion proposes. Returns the payer rule that it drafted, if it was to."""
    with open_to_decide(workspace) as published:
        found = [
            each for each in suggestions(published) if each["suggestion"] == suggestion.upper()
        ]
        if not found:
            raise RefusedError(f"{suggestion} is not in `lastro report suggestions`, or no longer")
        _require_run(published, found[0]["pairs"])
        rule = _payer_rule(found[0], wording) if draft_rule or wording else None
        pairs = [
            (*pair[:-1], pair[-1] + _already_linked(published, pair)) for pair in found[0]["pairs"]
        ]
        _record(published, actor, pairs, reason)
    if rule is None:
        return []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "payer-rule.toml")
        file.write_text(rule, encoding="utf-8")
        return import_contracts(workspace, file, actor).policies


def find_line(published: Published, label: str) -> Row:
    published.require_publication()
    if line := accepted_line(published, label):
        return line
    raise RefusedError(
        f"{label} is no accepted statement line: L000003:12 is line 12 of the load L000003"
    )


def _find(published: Published, pair: Pair) -> tuple[Row, Row]:
    line = find_line(published, pair.line)
    return line, find_row(published, pair.batch, pair.partner, pair.provider, pair.currency)


def _not_undone(published: Published, line: Row) -> Decimal:
    """Return what reversals leave of the line. A link outweighs its own mark as a reversal."""
    left: Decimal = abs(line["amount"])
    for each in reversals_touching(published, line["record_id"]):
        if each["reversed_record_id"] == line["record_id"] or each["method"] == "by_hand":
            left -= abs(each["amount"])
            if left <= 0:
                raise RefusedError(
                    f"{each['line']} undoes {each['undoes']}, so neither pays a row: "
                    "if it does not, use `lastro match unreverse`"
                )
    return left


def _links(published: Published, record_id: object) -> dict[tuple[object, ...], Decimal]:
    """A link to a row that is no longer there takes nothing of the line."""
    copies = copies_of_decided(published).get(int(str(record_id)), (record_id,))
    last_words = {
        tuple(decision.details[name] for name in ROW_KEY): decision.details["cents"]
        for decision in published.decisions
        if decision.action in ("link", "unlink") and decision.details["record_id"] in copies
    }
    return {
        key: Decimal(cents).scaleb(-2)
        for key, cents in last_words.items()
        if cents and published.engine.rows(_ROW, **dict(zip(ROW_KEY, key, strict=True)))
    }


def _require_run(published: Published, pairs: Sequence[tuple[object, ...]]) -> None:
    """A suggestion knows nothing of later links, so confirming it twice would link it twice."""
    [last] = published.engine.rows("select max(decision_id) as id from registry.pairings")
    lines, rows = {pair[0] for pair in pairs}, {pair[1:-1] for pair in pairs}
    for decision in published.decisions:
        if decision.action in ("link", "unlink") and decision.id > (last["id"] or 0):
            line, *row = (decision.details[name] for name in ("record_id", *ROW_KEY))
            if line in lines or tuple(row) in rows:
                raise RefusedError("a decision on that credit or its row still awaits a run")


def _already_linked(published: Published, pair: tuple[object, ...]) -> Decimal:
    return _links(published, pair[0]).get(pair[1:-1], Decimal(0))


def _record(
    published: Published, actor: Actor, pairs: Sequence[tuple[object, ...]], reason: str
) -> list[str]:
    """A pair is a record id, a row's key and an amount. With no amount it is an unlink."""
    decisions = []
    for *key, amount in pairs:
        pair = dict(zip(("record_id", *ROW_KEY), key, strict=True))
        [names] = published.engine.rows(
            """select record_label($record_id) as line,
                row_case_id($provider, $settlement_batch, $partner, $currency) as case_id""",
            **pair,
        )
        cents = int(amount * 100) if isinstance(amount, Decimal) else None
        decisions.append((names["case_id"], pair | {"line": names["line"], "cents": cents}))
    action: Action = "unlink" if pairs[0][-1] is None else "link"
    record_decisions(published.workspace, actor, action, reason, decisions)
    return list(dict.fromkeys(case_id for case_id, _ in decisions))


def _payer_rule(found: Row, wording: str | None) -> str:
    """By default, the longest stretch of the credit's text with no digit, which may vary."""
    stretches = re.split(r"\S*[0-9]\S*", found["description"] or "")
    try:
        wording = parse_wording(wording or max(stretches, key=len))
    except ValueError as error:
        raise RefusedError(f"{error}, with --wording") from error
    values = {"provider": found["provider"], "wording": wording, "account": found["account"]}
    if 0 < found["days_late"] <= MAX_DAYS_LATE:
        values["days_late"] = found["days_late"]
    lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())
    return "\n".join(["[[payers]]", *lines, ""])
