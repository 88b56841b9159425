"""What the books hold from the postings of a month, by file and by account."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from lastro import ledger
from lastro.closing.entries import cents_of
from lastro.closing.posted import posted_between
from lastro.core.money import to_decimal
from lastro.evidence.published import Published
from lastro.lake.engine import Row
from lastro.review.decisions import ROW_KEY

# An entry's debit, credit and cents. It has one side if the other was voided.
_Sides = tuple[str | None, str | None, int]


@dataclass(frozen=True)
class PostedFile:
    company: str
    file_name: str
    entries: int
    import_id: str | None


@dataclass(frozen=True)
class AccountChange:
    """`change` is debits less credits."""

    company: str
    account: str
    name: str
    change: Decimal


@dataclass(frozen=True)
class Booked:
    """Each of the `entries` has the key of the row that it came from."""

    files: list[PostedFile]
    accounts: list[AccountChange]
    entries: list[Row]


def booked(published: Published, month: date) -> Booked:
    """What the books hold now from the closes of a month, reopened or not."""
    workspace, entries = published.workspace, []
    sides: dict[str, list[_Sides]] = defaultdict(list)
    files: Counter[tuple[str, str, str]] = Counter()
    for line in posted_between(workspace, month - timedelta(days=1), month):
        entry, row = line.entry, {name: getattr(line.place, name) for name in ROW_KEY}
        entries.append(vars(entry) | row | {"kind": line.kind})
        sides[entry.company].append((entry.debit, entry.credit, cents_of(entry.amount)))
        files[entry.company, entry.file_name, entry.import_id] += 1
    journal = ledger.Ledger.of(workspace)
    accounts = [
        change
        for name in sorted(sides)
        for change in net_changes(ledger.company_of(journal, name), sides[name])
    ]
    found = [PostedFile(company, name, n, number) for (company, name, number), n in files.items()]
    return Booked(found, accounts, entries)


def net_changes(company: ledger.Company, entries: Iterable[_Sides]) -> Iterator[AccountChange]:
    cents: Counter[str] = Counter()
    for debit, credit, amount in entries:
        for account, sign in ((debit, 1), (credit, -1)):
            if account:
                cents[account] += sign * amount
    chart = company.chart
    for code in chart.in_order(cents):
        yield AccountChange(str(company), code, chart.names[code], to_decimal(cents[code]))
