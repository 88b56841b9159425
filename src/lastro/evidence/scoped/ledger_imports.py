"""The imports of the ledger's companies that an asker sees, and the files that they may send."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Literal

from lastro import ledger
from lastro.core.errors import NotFoundError, RefusedError
from lastro.evidence.scoped.ledger import open_ledger, own_companies, own_company
from lastro.evidence.scoped.reader import Reader, Row
from lastro.formats.ct32 import CT32_NAME
from lastro.formats.ipl import parse_name, split_lines
from lastro.ledger import ImportResult, Upload, directory, dismissals, outcomes
from lastro.ledger.directory import CompanySummary, ListedImport
from lastro.ledger.outcomes import Effect, LineStatus
from lastro.registry.access import Asker, Right
from lastro.registry.accounts import ledger_company

FinalStatus = Literal["DONE", "PARTIAL", "ERROR"]
FileKind = Literal["report", "changes", "errors", "monthly", "original"]

MOST_REJECTED = 100

_IN_OTHER_BOOKS = re.compile(r"books of company (\w+)/(\w+)")


def imports(
    reader: Reader, fund: str, status: FinalStatus | None, offset: int, limit: int | None
) -> tuple[list[Row], int]:
    """Newest first. A file that found no company is only for those who see all."""
    own = own_companies(reader)
    everyone = None if reader.asker.sees_all else list(own)
    ids = [own_company(reader, fund).id] if fund else everyone
    found, count = directory.latest_imports(
        open_ledger(reader), ids, status=status, offset=offset, limit=limit
    )
    return [_row(each, own) for each in found], count


def one_import(reader: Reader, import_id: str) -> Row:
    """`timestamp` is None, and `files` has only the original, until it has finished."""
    books, found = open_ledger(reader), _own_import(reader, import_id)
    details: Row = {name: [] for name in ("awaits", "rejected_lines", "warnings", "restated")}
    if found.timestamp:
        result = ledger.import_result(books, import_id, most_rejected=MOST_REJECTED)
        details = own_result(reader.asker, result)
    awaited = directory.awaited_files(books, found.company_id) if found.company_id else {}
    standing = {"is_awaited": found.file_name in awaited, "files": _kinds(reader, found)}
    return details | _row(found, own_companies(reader)) | standing


def lines(
    reader: Reader, import_id: str, status: LineStatus | None, offset: int, limit: int
) -> tuple[list[Row], dict[str, int]]:
    _own_import(reader, import_id)
    found, counts = outcomes.report_lines(open_ledger(reader), import_id, status, offset, limit)
    return list(map(asdict, found)), counts


def changes(
    reader: Reader, import_id: str, effect: Effect | None, offset: int, limit: int
) -> tuple[list[Row], dict[str, int]]:
    _own_import(reader, import_id)
    found, counts = outcomes.entry_changes(open_ledger(reader), import_id, effect, offset, limit)
    return list(map(asdict, found)), counts


def awaited(reader: Reader, fund: str, offset: int, limit: int) -> tuple[list[Row], int]:
    company = str(own_company(reader, fund))
    found, count = dismissals.awaited_page(open_ledger(reader), company, offset, limit)
    return list(map(asdict, found)), count


def dismiss(reader: Reader, import_id: str, lines: Sequence[int], reason: str) -> Row:
    reader.asker.require(Right.DECIDE)
    _own_import(reader, import_id)
    if not reason.strip():
        raise RefusedError("a decision needs a reason, in plain text")
    ledger.dismiss(open_ledger(reader), import_id, reader.asker.actor, reason, lines=lines)
    return one_import(reader, import_id)


def original_lines(
    reader: Reader, import_id: str, offset: int, limit: int
) -> tuple[list[Row], int]:
    name, data = file_of(reader, import_id, "original")
    texts = split_lines(data, name)
    if texts and not texts[-1]:
        texts.pop()
    page = enumerate(texts[offset : offset + limit], offset + 1)
    return [{"line": n, "text": text.replace("\0", "\ufffd")} for n, text in page], len(texts)


def file_of(reader: Reader, import_id: str, kind: FileKind) -> tuple[str, bytes]:
    """Named as it is under the ledger root."""
    books, found = open_ledger(reader), _own_import(reader, import_id)
    name, period = found.file_name, found.period or ""
    if kind not in _kinds(reader, found):
        raise NotFoundError(f"import {import_id} has no such report")
    if kind == "original":
        return name, ledger.original(books, import_id)
    if kind == "monthly":
        report = ledger.monthly_report(books, found.fund, period)
        return f"{found.fund}_{period.replace('-', '')}_report.csv", report
    stem = f"ERRO_{name.removesuffix('.IPL')}" if kind == "errors" else f"{name}.{kind.upper()}"
    return f"{stem}.csv", ledger.import_report(books, import_id, kind)


def has_shared_ct32(reader: Reader) -> bool:
    return directory.shared_ct32(open_ledger(reader)) is not None


def own_uploads(reader: Reader, files: Sequence[Upload]) -> list[Upload]:
    """The IPLs among these, in the order of their names, if the asker may import them all.

    Each carries the CT32.LD that it was checked with, so that it cannot go elsewhere later.
    """
    reader.asker.require(Right.DECIDE)
    books = open_ledger(reader)
    sent = [each.data for each in files if each.name.upper() == CT32_NAME]
    uploads = [each for each in files if each.name.upper() != CT32_NAME]
    if not uploads or len(sent) > 1:
        raise RefusedError(f"choose one or more IPL files, and at most one {CT32_NAME}")
    uploads.sort(key=lambda each: str(parse_name(each.name)))
    shared = directory.shared_ct32(books)
    listing = sent[0] if sent else shared
    if listing is None:
        raise RefusedError(f"the ledger has no {CT32_NAME}: choose it along with the IPL files")
    own = own_companies(reader)
    for upload in () if reader.asker.sees_all else uploads:
        fund, wanted = (
            parse_name(upload.name).fund,
            directory.destination(books, upload.name, listing),
        )
        # A CT32.LD of the asker's own must not claim a fund, whose reports it would overwrite.
        rightful = directory.destination(books, upload.name, shared) if shared else None
        if wanted not in own or wanted != (rightful or directory.company_id_of(books, fund)):
            raise NotFoundError(f"{upload.name}: fund {fund} does not go to a company of yours")
    return [replace(each, ct32=listing) for each in uploads]


def own_result(asker: Asker, result: ImportResult) -> Row:
    """With only the first rejected lines, and neither other companies nor the server's paths."""
    warnings = [
        text
        for text in result.warnings
        if all(asker.sees(ledger_company(*codes)) for codes in _IN_OTHER_BOOKS.findall(text))
    ]
    row = asdict(replace(result, rejected_lines=result.rejected_lines[:MOST_REJECTED]))
    del row["reports"]
    return row | {"warnings": warnings}


def _own_import(reader: Reader, import_id: str) -> ListedImport:
    found = directory.find_import(open_ledger(reader), import_id)
    if found is None or not (reader.asker.sees_all or found.company_id in own_companies(reader)):
        raise NotFoundError(f"there is no import {import_id}")
    return found


def _row(found: ListedImport, own: dict[int, CompanySummary]) -> Row:
    row = dict(vars(found))
    company = own.get(row.pop("company_id"))
    return row | {"company": company and str(company)}


def _kinds(reader: Reader, found: ListedImport) -> list[FileKind]:
    if not (found.timestamp and found.period):
        return ["original"]
    owners = directory.monthly_owners(open_ledger(reader), found.fund, found.period)
    has: dict[FileKind, object] = {
        "report": True,
        "changes": found.has_changes_report,
        "errors": found.final_status != "DONE",
        "monthly": reader.asker.sees_all or owners <= own_companies(reader).keys(),
        "original": True,
    }
    return [kind for kind, is_there in has.items() if is_there]
