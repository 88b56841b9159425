"""Showing the ledger's results."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lastro.cli.output import display, print_json, print_table, say, warn, write_rows

if TYPE_CHECKING:
    from lastro.ledger import Correction, ImportResult, Restatement
    from lastro.store.workspace import Workspace

_MOST_SHOWN = 20
_NOT_QUANTITIES = ("ano", "mes", "line")
_MONTHLY_COLUMNS = ("FileName", "Message", "FinalStatus", "Lots", "Entries", "Accounts")
# The refusals are fixed by the reports' format, so the command to use is added here.
_WAYS_OUT = {
    r"Period (\S+) is not open": r"lastro ledger period open \1 --fund FUND",
    r"balances of closed periods: (.+)": r"to restate them, lastro ledger period open \1 "
    "--fund FUND",
    r"CT32.LD was not found": "write a CT32.LD there, with a line for each fund: "
    "FUND;EMPRESA;FILIAL",
    r"is not set up": "lastro ledger setup FILE.toml",
}

QUOTA_COLUMNS = ("date", "net_assets", "quotas", "quota_value", "provisional")


def show_rows(
    kind: Any,
    rows: Sequence[Any],
    *,
    as_json: bool = False,
    output: Path | None = None,
    title: str,
    columns: Sequence[str] = (),
) -> None:
    """Rows of the dataclass `kind`. JSON and files get every field, and the screen `columns`."""
    records = [vars(row) for row in rows]
    every = [field.name for field in fields(kind)]
    if output:
        write_rows(output, title, every, records)
    if as_json:
        print_json(records)
    elif not output:
        print_table([_for_people(record) for record in records], columns or every, title=title)


def show_import(result: "ImportResult") -> None:
    from lastro.ledger.lot_rules import CODE_DIFFERS

    say(f"{result.file_name}: {result.final_status}. {result.message}")
    if result.company and not result.import_id:
        say(f"  For the books of company {result.company}, {result.company_name}")
    for rejected in result.rejected_lines[:_MOST_SHOWN]:
        say(f"  {result.file_name}, line {rejected.line}: {rejected.message}")
    if (hidden := len(result.rejected_lines) - _MOST_SHOWN) > 0:
        say(f"  and {hidden:,} more lines")
    if result.quota_value is not None:
        awaiting = f" (provisional), awaiting {', '.join(result.awaits)}" if result.awaits else ""
        say(f"  Quota {display(result.quota_value)}{awaiting}")
    show_restated(result.restated)
    if result.import_id:
        say(f"  Import {result.import_id}")
    for address in result.reports:
        say(f"  Wrote {address}")
    if result.undone:
        say("  It has since been undone")
    # Completing again would reject a differing line again, and its message has the way out.
    can_complete = any(CODE_DIFFERS not in each.message for each in result.rejected_lines)
    if result.final_status == "PARTIAL" and result.reports and can_complete:
        say("  Next: correct the file or the set-up, and import the file with --complete")
    for way in ways_out(result.message or ""):
        say(f"  {way}")
    warn_about(result)


def ways_out(refusal: str) -> Iterator[str]:
    for pattern, way in _WAYS_OUT.items():
        if found := re.search(pattern, refusal):
            yield f"Next: {found.expand(way)}"


def warn_about(result: "ImportResult") -> None:
    for warning in result.warnings:
        warn(f"Warning: {result.file_name}: {warning}")
    if result.quota_problem:
        warn(f"Warning: {result.file_name}: its day has no quota: {result.quota_problem}")


def show_restated(restated: Sequence["Restatement"]) -> None:
    for each in restated:
        values = f"{display(each.old_value)} -> {display(each.new_value)}"
        net_assets = f"{display(each.old_net_assets)} -> {display(each.new_net_assets)}"
        say(f"  Restated the quota of {each.date}: {values} (net assets {net_assets})")


def show_correction(correction: "Correction", text: str, *, as_json: bool) -> None:
    if as_json:
        print_json(asdict(correction))
    else:
        say(text)
        show_restated(correction.restated)


def show_fund(workspace: "Workspace", fund: str) -> None:
    """A fund's lots, the report of each month that has any, and its quota."""
    from lastro import ledger

    books = ledger.Ledger.of(workspace)
    lots = ledger.lots(books, fund)
    show_rows(ledger.LotSummary, lots, title=f"Lots of {fund}")
    for period in sorted({f"{lot.ano}-{lot.mes:02d}" for lot in lots}):
        say()
        lines = report_records(ledger.monthly_report(books, fund, period))
        title = f"Monthly report of {fund}, {period}"
        print_table(lines, (*_MONTHLY_COLUMNS, "QuotaValue"), title=title)
    say()
    quotas = ledger.quotas(books, fund)
    show_rows(ledger.Quota, quotas, title=f"Quota of {fund}", columns=QUOTA_COLUMNS)


def report_records(report: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(report.decode().split("\n"), delimiter=";"))


def _for_people(record: dict[str, Any]) -> dict[str, Any]:
    shown = {
        name: "yes" if value else "no" for name, value in record.items() if type(value) is bool
    }
    return (
        record | shown | {name: str(record[name]) for name in _NOT_QUANTITIES if record.get(name)}
    )
