"""The cells of a spreadsheet, as text."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

from lastro.core.errors import InputError
from lastro.formats.typed_cells import TypedCell, TypedMoment, typed_number

_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_BUILT_IN_PERCENTAGES = {"9", "10"}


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
            sheets = {
                label: [
                    [_as_text(cell) for cell in row]
                    for row in workbook.get_sheet_by_name(label).to_python(skip_empty_area=False)
                ]
                for label in workbook.sheet_names
            }
        for label, row, column, error_text in _marked_cells(path):
            sheets[label] += [[] for _ in range(row + 1 - len(sheets[label]))]
            cells = sheets[label][row]
            cells += [""] * (column + 1 - len(cells))
            if error_text:
                cells[column] = error_text
            elif isinstance(cells[column], TypedCell):
                cells[column] = f"{Decimal(cells[column]).scaleb(2):f}%"
    except (CalamineError, ElementTree.ParseError, zipfile.BadZipFile, LookupError) as error:
        cause = f"the workbook is damaged or has a password ({error}): save it again"
        raise InputError(name, None, cause) from error
    return sheets


def _marked_cells(path: Path) -> Iterator[tuple[str, int, int, str | None]]:
    """What calamine hides of an XLSX: cells that show 40% and hold 0.4, and errors such as #N/A."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return

        def content(name: str) -> bytes:
            return archive.read(name[1:] if name[0] == "/" else f"xl/{name}")

        def part(name: str) -> ElementTree.Element:
            return ElementTree.fromstring(content(name))

        has_styles = "xl/styles.xml" in archive.namelist()
        styles = _percentage_styles(part("styles.xml")) if has_styles else set()
        targets = {
            link.get("Id"): link.attrib["Target"] for link in part("_rels/workbook.xml.rels")
        }
        for sheet in part("workbook.xml").iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if not styles and not re.search(rb"""\st=["']e["']""", content(targets[link])):
                continue
            for cell in part(targets[link]).iterfind(".//{*}c"):
                place = re.fullmatch(r"([A-Z]+)([0-9]+)", cell.get("r", ""))
                is_number = cell.get("t", "n") == "n" and cell.findtext("{*}v")
                error = (cell.findtext("{*}v") or "#N/A") if cell.get("t") == "e" else None
                if place and (error or (is_number and cell.get("s", "0") in styles)):
                    letters = enumerate(reversed(place[1]))
                    column = sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in letters)
                    yield sheet.attrib["name"], int(place[2]) - 1, column - 1, error


def _percentage_styles(styles: ElementTree.Element) -> set[str]:
    formats = _BUILT_IN_PERCENTAGES | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", each.get("formatCode", ""))
    }
    cells = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(n) for n, style in cells if style.get("numFmtId") in formats}


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime):
        moment = TypedMoment(cell.date().isoformat())
        moment.time = cell.time()
        return moment
    if isinstance(cell, date):
        return TypedCell(cell.isoformat())
    if isinstance(cell, float):
        # A spreadsheet holds 15 significant digits; the rest is the noise of its binary form.
        return typed_number(Decimal(f"{cell:.15g}"))
    return str(cell).strip().replace("\u00a0", " ")
