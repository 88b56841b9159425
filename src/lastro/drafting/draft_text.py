"""The text of a drafted contracts file, with a CHECK on each guess."""

import json
import re
import tomllib
from contextlib import suppress

from lastro.core.contracts import Partner
from lastro.core.policies import PayerRule
from lastro.drafting.observed import Seen
from lastro.lake.engine import Row
from lastro.registry.account_claims import is_same_account

_MAX_ACCOUNTS_LISTED = 10
_CHECK = re.compile(r'^(?:[^"#\n]|"(?:[^"\\\n]|\\.)*")*# CHECK: (.*)', re.MULTILINE)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def partner_blocks(seen: Seen, known: list[Partner]) -> list[str]:
    """New partners, and known ones with no account if a statement now suggests one."""
    names = {name for partner in known for name in (partner.id, *partner.recipients)}
    new = [Partner(name, name, None, (), ()) for name in seen.recipients if name not in names]
    taken = {account.number for partner in known for account in partner.accounts}
    free = [one for one in seen.free_accounts if not any(is_same_account(one, t) for t in taken)]
    texts, is_alone = [], len(known) + len(new) == 1
    for partner in (*new, *filter(_is_bare, known)):
        if suggestion := _suggestion(partner, seen, free, is_alone=is_alone):
            account, why = suggestion
            taken.add(account)
            texts.append(_partner(partner, f"[{_quoted(account)}]  # CHECK: {why}"))
        elif partner in new:
            why = "CHECK: add its bank/branch/account, or its rows will await a statement"
            texts.append(_partner(partner, f"[]  # {why}"))
    if texts and (left := [account for account in free if account not in taken]):
        more = len(left) - _MAX_ACCOUNTS_LISTED
        listed = ", ".join(map(_quoted, left[:_MAX_ACCOUNTS_LISTED]))
        listed += f" and {more:,} more" if more > 0 else ""
        texts.insert(0, f"# CHECK: these accounts have a statement and no partner: {listed}\n")
    return texts


def _is_bare(partner: Partner) -> bool:
    """It has no account, and no term that a draft of it would lose."""
    return partner == Partner(partner.id, partner.name, partner.cnpj, (), partner.recipients)


def _suggestion(
    partner: Partner, seen: Seen, free: list[str], *, is_alone: bool
) -> tuple[str, str] | None:
    """The account that looks like the partner's, and why."""
    for name in (partner.id, *partner.recipients):
        if (likely := seen.likely_accounts.get(name)) and likely["account"] in free:
            return likely["account"], f"{likely['credits']} credit(s) there equal its payouts"
    if is_alone and len(free) == 1:
        return free[0], "the only account with a statement, though no credit equals a payout"
    return None


def _partner(partner: Partner, accounts: str) -> str:
    lines = ["[[partners]]", f"id = {_quoted(partner.id)}"]
    if partner.name != partner.id:
        lines.append(f"name = {_quoted(partner.name)}")
    if partner.cnpj:
        lines.append(f"cnpj = {_quoted(partner.cnpj)}")
    if partner.recipients:
        lines.append(f"recipients = [{', '.join(map(_quoted, partner.recipients))}]")
    return "\n".join([*lines, f"accounts = {accounts}\n"])


def payer_block(payer: Row) -> str:
    return (
        f"[[payers]]  # CHECK: {payer['credits']:,} credit(s) say this. No other payer may\n"
        f"provider = {_quoted(payer['provider'])}\n"
        f"wording = {_quoted(payer['wording'])}\n"
    )


def contract_block(feed: Row, owners: dict[str, str]) -> str:
    provider, currency = _quoted(feed["provider"]), _quoted(feed["currency"])
    lines = [
        f"[[contracts]]  # for {feed['events']:,} event(s)",
        f"id = {_quoted(feed['contract'])}",
        f"valid_from = {feed['valid_from']}",
        f"currency = {currency}",
        'reference_date = "event"',
        'provision_rate = "0%"  # CHECK: no event says what tax to set aside',
    ]
    broad = f"provider = {provider}, currency = {currency}"
    if feed["facts"]:
        why = "CHECK: other contracts share this provider, so it claims only these"
        rules = (f"  {{ {broad}, {_condition(fact, owners)} }}," for fact in feed["facts"])
        lines += [f"applies_to = [  # {why}", *rules, "]"]
    elif feed["needs_rule"]:
        lines.append(f"applies_to = [{{ {broad} }}]")
    if feed["is_split"]:
        lines.append('shares = "as_reported"  # trusts the provider\'s split and fees')
    else:
        partner = _quoted(owners.get(feed["provider"]) or feed["provider"])
        lines.append(f'shares = [{{ partner = {partner}, share = "100%" }}]')
        lines.append('accepted_fees = ["*"]  # trusts the provider\'s fees')
    return "\n".join(lines) + "\n"


def _condition(fact: Row, owners: dict[str, str]) -> str:
    if fact["field"] == "partner":
        return f"partners = [{_quoted(owners.get(fact['value']) or fact['value'])}]"
    return f"{fact['field']} = {_quoted(fact['value'])}"


def notes_on(seen: Seen) -> list[str]:
    """Why nothing is drafted for some events that are rejected for lack of a contract."""
    notes = [_out_of_force_note(gap) for gap in seen.out_of_force]
    if seen.half_read:
        notes.append(
            f"{seen.half_read:,} event(s) may lack a contract only because another partner's "
            "record of the payment could not be read: send that again, corrected"
        )
    return notes


def _out_of_force_note(gap: Row) -> str:
    events = f"{gap['events']:,} event(s) of {gap['first_day']} to {gap['last_day']}"
    if gap["starts_on"] is None:
        cause = f"and its last version ends on {gap['ended_on']}"
    elif gap["ended_on"] is None:
        cause = f"and it starts only on {gap['starts_on']}"
    else:
        cause = f"and it has no version between {gap['ended_on']} and {gap['starts_on']}"
    said = f"{events} belong to the contract {gap['contract']}, {cause}"
    return f"{said}. If it held on those days, draft a version for them"


def checks_in(proposal: str) -> list[Row]:
    """What a proposal's `CHECK` lines say, each with the kind and the id of what it is about."""
    checks: list[Row] = []
    for block in proposal.split("\n\n"):
        about: Row = {"kind": None, "subject": None}
        # A file that someone else wrote under the same name may have any shape.
        with suppress(ValueError, TypeError, KeyError):
            [(kind, [terms])] = tomllib.loads(block).items()
            subject = PayerRule(**terms).id if kind == "payers" else terms["id"]
            about = {"kind": "policies" if kind == "payers" else kind, "subject": subject}
        checks += [about | {"check": found[1]} for found in _CHECK.finditer(block)]
    return checks
