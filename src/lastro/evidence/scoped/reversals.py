"""A reversal at the bank, for an asker whose account it is in."""

from lastro.core.errors import NotFoundError, RefusedError
from lastro.evidence.case_file import digest, require_unchanged
from lastro.evidence.reversals import accepted_line, lines_to_undo, reversals_touching
from lastro.evidence.scoped.ownership import own_accounts
from lastro.evidence.scoped.reader import Reader, Row
from lastro.registry.access import Right

_PAYEES = """
    select partners.partner
    from registry.accounts
    join registry.partners on paid_by = accounts.partner
    where account = $account
"""


def reversal(reader: Reader, label: str) -> Row:
    """The line, the one that it `undoes` and by what `method`, and those that it `could_undo`.

    It `is_own` unless its account also pays companies that the asker does not see.
    """
    reader.asker.require(Right.REVIEW)
    published, line = reader.published, _own_line(reader, label)
    touching = reversals_touching(published, line["record_id"])
    state = next((each for each in touching if each["line"] == line["line"]), {})
    payees = published.engine.rows(_PAYEES, account=line["account"])
    options = lines_to_undo(published, line)
    for each in (line, *options):
        del each["record_id"]
    found = line | {name: state.get(name) for name in ("undoes", "method")}
    is_own = all(reader.asker.sees(payee["partner"]) for payee in payees)
    return found | {"could_undo": options, "is_own": is_own, "seen": digest(found)}


def require_to_decide(reader: Reader, label: str, undoes: str | None, seen: str | None) -> None:
    reader.asker.require(Right.DECIDE)
    found = reversal(reader, label)
    if undoes is not None:
        _own_line(reader, undoes)
    if not found["is_own"]:
        raise RefusedError("its account also pays other companies: ask someone who sees them")
    require_unchanged(found["line"], found["seen"], seen)


def _own_line(reader: Reader, label: str) -> Row:
    line = accepted_line(reader.published, label)
    if not line or not (reader.asker.sees_all or line["account"] in own_accounts(reader)):
        raise NotFoundError(f"there is no statement line {label}")
    return line
