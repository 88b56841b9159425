"""Writing rows as CSV, XLSX or JSON. Users' text stays text, and never becomes a formula."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal

from lastro.core.errors import RefusedError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SHEET_ROWS = 1_048_576


def to_json(value: object, *, ascii_only: bool = False) -> str:
    """Amounts become strings, and dates ISO text."""
    return json.dumps(value, indent=2, ensure_ascii=ascii_only, default=plain_text)


def plain_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        return ", ".join(map(plain_text, value))
    return str(value)


def defuse(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(
            plain_text(v) if isinstance(v, Decimal | int) else defuse(plain_text(v)) for v in row
        )
    return out.getvalue().encode()


def to_xlsx(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet(title[:31])
        money = workbook.add_format({"num_format": "#,##0.00######"})
        day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(0, 0, columns, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, 18)
        for y, row in enumerate(rows, start=1):
            if y >= _SHEET_ROWS:
                raise RefusedError("a sheet cannot hold this many rows: write a .csv file")
            for x, value in enumerate(row):
                if isinstance(value, Decimal):
                    sheet.write_number(y, x, value, money)
                elif type(value) is int:
                    sheet.write_number(y, x, value)
                elif isinstance(value, date) and not isinstance(value, datetime):
                    sheet.write_datetime(y, x, value, day)
                elif value is not None:
                    sheet.write_string(y, x, plain_text(value))
    return out.getvalue()
