"""Writing a workbook of several sheets. Users' text stays text, and never becomes a formula."""

import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import count, islice
from typing import Any, NamedTuple

from lastro.formats.exports import plain_text

MOST_ROWS = 1_048_575


class Sheet(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Iterable[Mapping[str, object]]


def to_workbook(sheets: Iterable[Sheet]) -> bytes:
    """Rows that a sheet cannot hold go on in another: `matches`, `matches 2`."""
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        money = workbook.add_format({"num_format": "#,##0.00######"})
        day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        for title, columns, rows in sheets:
            remaining = iter(rows)
            for number in count(1):
                part = list(islice(remaining, MOST_ROWS))
                if number > 1 and not part:
                    break
                page = workbook.add_worksheet(
                    title[:31] if number == 1 else f"{title[:26]} {number}"
                )
                page.write_row(0, 0, columns, bold)
                page.freeze_panes(1, 0)
                page.set_column(0, len(columns) - 1, 18)
                for y, row in enumerate(part, start=1):
                    for x, column in enumerate(columns):
                        _write_cell(page, y, x, row[column], money, day)
    return out.getvalue()


def to_xlsx(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    named = (dict(zip(columns, row, strict=True)) for row in rows)
    return to_workbook([Sheet(title, columns, named)])


def _write_cell(page: Any, y: int, x: int, value: object, money: Any, day: Any) -> None:
    if isinstance(value, Decimal) or type(value) is int:
        page.write_number(y, x, value, money if isinstance(value, Decimal) else None)
    elif isinstance(value, date) and not isinstance(value, datetime):
        page.write_datetime(y, x, value, day)
    elif text := plain_text(value):
        page.write_string(y, x, text)
