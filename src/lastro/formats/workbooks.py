"""The cells of a spreadsheet, as text."""

import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from lastro.core.errors import InputError

_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class TypedCell(str):
    """A number or a date that the spreadsheet stored as one, so that no locale applies to it."""


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        mark = file.read(4)
    if mark != b"PK\x03\x04":
        return mark == _OLD_EXCEL_MARK
    try:
        with zipfile.ZipFile(path) as archive:
            return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False


def read_sheets(path: Path, name: str) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
            return {
                label: [
                    [_as_text(cell) for cell in row]
                    for row in workbook.get_sheet_by_name(label).to_python(skip_empty_area=False)
                ]
                for label in workbook.sheet_names
            }
    except CalamineError as error:
        cause = f"the workbook is damaged or has a password ({error}): save it again"
        raise InputError(name, None, cause) from error


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime):
        return TypedCell(cell.date().isoformat())
    if isinstance(cell, date):
        return TypedCell(cell.isoformat())
    if isinstance(cell, float):
        # A spreadsheet holds 15 significant digits; the rest is the noise of its binary form.
        return TypedCell(f"{Decimal(f'{cell:.15g}'):f}")
    return str(cell).strip()
