"""Months, their closes and their packs. A month is of every company, so all of this is whole."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Literal

from lastro.core.errors import NotFoundError
from lastro.evidence.months import History, adjustment, history, split, totals
from lastro.evidence.scoped.cases import every_case
from lastro.evidence.scoped.originals import OriginalFile
from lastro.evidence.scoped.reader import Memo, Reader, Row
from lastro.pipeline.originals import intact_path
from lastro.review.months import CLOSE, MANIFEST, RowChange, hash_of_changes, month_name

PackPart = Literal["workbook", "manifest"]


def standing_cases(reader: Reader) -> list[Row]:
    reader.whole()
    return [case for case in every_case(reader).values() if case["state"] != "closed"]


def past(reader: Reader) -> History:
    published = reader.whole()
    return reader.of_logs.get("past", lambda: history(published, standing_cases(reader)))


def every_month(reader: Reader) -> list[Row]:
    """Oldest first, each as it was frozen if it is closed, with its `totals` by currency."""
    found = past(reader)

    def work() -> list[Row]:
        closed = [(closing.month, changes) for closing, changes in found.closes.items()]
        return [_month(reader, found, *each) for each in closed + sorted(found.pending().items())]

    return reader.of_logs.get("every month", work)


def one_month(reader: Reader, month: date) -> Row:
    """With its `adjustments` and its `log`. An open one's `seen` stands for what it would freeze.

    A month with no rows was `closed_with` the next one that was closed.
    """
    found, zone = past(reader), reader.settings.timezone

    def work() -> Row:
        closing = next((each for each in found.closes if each.month >= month), None)
        earlier = [each for each in found.open_months() if each < month]
        changes, seen = found.changes_until(month), None
        if closing:
            changes = found.closes[closing] if closing.month == month else []
        else:
            seen = hash_of_changes(changes)
            changes = split(month, changes)[0] if earlier else changes
        log = [each for each in found.log if each.month == month]
        is_passed_over = closing and closing.month != month
        return _month(reader, found, month, changes) | {
            "closed_with": month_name(closing.month) if closing and is_passed_over else None,
            "is_last_closed": bool(found.last and found.last.month == month),
            "adjustments": [adjustment(month, change) for change in split(month, changes)[1]],
            "log": [vars(each) | {"at": each.at.astimezone(zone)} for each in log],
            "seen": seen,
        }

    return reader.of_logs.get("months", Memo).get(month, work)


def pack_file(reader: Reader, closing_id: int, part: PackPart) -> OriginalFile:
    """Checked against its hash. A reopened month keeps its packs."""
    found = [each for each in past(reader).log if (each.id, each.action) == (closing_id, CLOSE)]
    if not found:
        raise NotFoundError("there is no such closing pack")
    closing, workspace = found[0], reader.whole().workspace

    def checked(name: str, sha256: str | None) -> OriginalFile:
        return OriginalFile(intact_path(workspace, f"{closing.pack}/{name}", sha256, "file"), name)

    manifest = checked(MANIFEST, closing.manifest_sha256)
    if part == "manifest":
        return manifest
    workbook = json.loads(manifest.path.read_bytes())["workbook"]
    return checked(workbook["file"], workbook["sha256"])


def _month(reader: Reader, found: History, month: date, changes: Sequence[RowChange]) -> Row:
    own, late = split(month, changes)
    closing = next((each for each in found.closes if each.month >= month), None)
    return {
        "month": month_name(month),
        "first_day": month,
        "state": "closed" if closing else "open",
        "closed_by": closing and closing.actor,
        "closed_at": closing and closing.at.astimezone(reader.settings.timezone),
        "totals": _by_currency(own),
        "adjusted": _by_currency(late),
    }


def _by_currency(changes: Sequence[RowChange]) -> list[Row]:
    found = []
    for currency in sorted({change.place.currency for change in changes}):
        these = [change for change in changes if change.place.currency == currency]
        found.append({"currency": currency, **totals(these)})
    return found
