"""Writes tables as CSV or XLSX, with ids as text and no cell that runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

import xlsxwriter

Rows = Iterable[Sequence[Any]]  # the header first
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
MOST_XLSX_ROWS = 1_048_576


def write(rows: Rows, format: str, file: IO[bytes], for_excel: bool = True) -> None:
    """`for_excel` begins a CSV with the mark that Excel needs to read accents."""
    if format == "xlsx":
        return _write_xlsx(rows, file)
    text = io.TextIOWrapper(file, "utf-8-sig" if for_excel else "utf-8", newline="")
    csv.writer(text).writerows(map(_guarded, row) for row in rows)
    text.detach()
    return None


def _guarded(cell: object) -> object:
    return re.sub(r"^(?='*[=+\-@]|'[0-9]+$|\s)", "'", cell) if isinstance(cell, str) else cell


def _write_xlsx(rows: Rows, file: IO[bytes]) -> None:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file, options) as book:
        as_text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for index, row in enumerate(rows):
            if index % MOST_XLSX_ROWS == 0:
                sheet = book.add_worksheet()
                sheet.set_column(0, len(row) - 1, 18)
                sheet.freeze_panes(1, 0)
            for column, cell in enumerate(row):
                if cell and isinstance(cell, str):
                    sheet.write_string(index % MOST_XLSX_ROWS, column, cell, as_text if index else bold)
                else:
                    sheet.write(index % MOST_XLSX_ROWS, column, cell)
