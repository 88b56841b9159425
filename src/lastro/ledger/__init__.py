"""The IPL ledger. The names here are its public API; its modules are private.

ledger = Ledger.of(workspace)
result = import_file(ledger, Upload("003AA_20260501.IPL", data), Actor("controller"))
report = import_report(ledger, result.import_id)
"""

from lastro.ledger.companies import Company
from lastro.ledger.consolidation import Restatement
from lastro.ledger.context import Ledger
from lastro.ledger.corrections import Correction, undo, void
from lastro.ledger.dismissals import AwaitedLine, awaited_lines, dismiss
from lastro.ledger.executions import ImportSummary
from lastro.ledger.importing import ImportResult, dry_run, import_file, import_result, read_upload
from lastro.ledger.inbox import Inbox
from lastro.ledger.journals import (
    BookedEntry,
    JournalEntry,
    JournalFile,
    company_of,
    entries_from,
    find_entry,
    finish_journals,
    journal_files,
)
from lastro.ledger.options import CompanyOptions, company_options, set_flags, set_periods
from lastro.ledger.queries import (
    Balance,
    LotSummary,
    Quota,
    TrialBalanceRow,
    balances,
    imports,
    lots,
    original,
    quotas,
    trial_balance,
)
from lastro.ledger.reports import import_report, monthly_report
from lastro.ledger.setup import set_up
from lastro.ledger.stages import Upload
from lastro.ledger.statements import AccountEntry, HistoryRow, account_entries, history
from lastro.ledger.verification import count_originals, verify

__all__ = [
    "AccountEntry",
    "AwaitedLine",
    "Balance",
    "BookedEntry",
    "Company",
    "CompanyOptions",
    "Correction",
    "HistoryRow",
    "ImportResult",
    "ImportSummary",
    "Inbox",
    "JournalEntry",
    "JournalFile",
    "Ledger",
    "LotSummary",
    "Quota",
    "Restatement",
    "TrialBalanceRow",
    "Upload",
    "account_entries",
    "awaited_lines",
    "balances",
    "company_of",
    "company_options",
    "count_originals",
    "dismiss",
    "dry_run",
    "entries_from",
    "find_entry",
    "finish_journals",
    "history",
    "import_file",
    "import_report",
    "import_result",
    "imports",
    "journal_files",
    "lots",
    "monthly_report",
    "original",
    "quotas",
    "read_upload",
    "set_flags",
    "set_periods",
    "set_up",
    "trial_balance",
    "undo",
    "verify",
    "void",
]
