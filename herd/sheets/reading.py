"""Finds the table of animals in a CSV or XLSX file."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any

import charset_normalizer
import openpyxl

from herd import limits
from herd.errors import Refused
from herd.sheets import columns
from herd.sheets.writing import MOST_XLSX_ROWS

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
Rows = Iterator[tuple[int, list[str]]]  # by their number in the file
_SUMMARY = re.compile(r"(?i)(grand |sub-?)?(totals?|sum|average|avg|mean|count)( head| animals)?:?[ 0-9]*")
_UNIT = re.compile(r"(?i)-?|[(\[].*[)\]]|kgs?|lbs?")
_NO_HEADER = "No header row was found. One of the first rows must name a column Tag, VID or EID."


@dataclass(frozen=True)
class Table:
    headings: list[str]
    positions: dict[str, int]
    rows: list[tuple[int, list[str]]]
    other_sheets: list[str]


def read(content: bytes) -> Table:
    if len(content) > limits.SHEET_BYTES:
        raise Refused(limits.too_large(limits.SHEET_BYTES))
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("This is an old or password-protected Excel file. Save it as XLSX or CSV.")
    return _from_xlsx(content) if content.startswith(b"PK\x03\x04") else _from_csv(content)


def _from_csv(content: bytes) -> Table:
    text = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None:
        raise Refused("This is neither a CSV nor an XLSX file.")

    def rows(separator: str, strict: bool) -> Rows:
        lines = io.StringIO(str(text), newline="")
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1):
            yield number, [_unguarded(cell.strip()) for cell in cells]

    def columns_named(separator: str) -> int:
        return len(_header(islice(rows(separator, strict=False), HEADER_WITHIN))[2])

    try:
        return _table(rows(max(SEPARATORS, key=columns_named), strict=True), [])
    except csv.Error as error:  # read leniently, a stray one would swallow the rows after it
        raise Refused(f"The file has a quotation mark out of place ({error}).") from error


def _unguarded(cell: str) -> str:
    """Takes off what keeps a spreadsheet from reading an id as a number, or text as a formula."""
    if quoted := re.fullmatch(r'="([^"]*)"', cell):
        return quoted[1]
    return re.sub(r"^'(?='*[=+\-@]|[0-9]+$)", "", cell)


def _from_xlsx(content: bytes) -> Table:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.SHEET_UNPACKED_BYTES:
                raise Refused("The workbook is too large when unpacked. Save the sheet of animals alone.")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            best = max(sheets, key=lambda sheet: len(_header(islice(_sheet_rows(sheet), HEADER_WITHIN))[2]))
            table = _table(_sheet_rows(best), [sheet.title for sheet in sheets if sheet is not best])
            return replace(table, headings=[*table.headings, *[""] * limits.SHEET_COLUMNS])  # no cell can have slipped
    except Refused:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise Refused("The file is not a whole XLSX workbook. Save it again as XLSX or CSV.") from error


def _sheet_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state them wrongly
    for number, cells in enumerate(islice(sheet.iter_rows(), MOST_XLSX_ROWS), 1):
        yield number, [_shown(cell.value, cell.number_format or "") for cell in cells[: limits.SHEET_COLUMNS + 1]]


def _shown(value: object, number_format: str) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, int | float) and abs(value) < 1e15 and value == int(value):
        return str(int(value)).zfill(len(number_format) if re.fullmatch("0+", number_format) else 0)
    if isinstance(value, int | float):  # Excel keeps 15 digits
        return f"{value:.2E}" if abs(value) >= 1e15 else f"{value:.4f}"
    return "" if value is None else str(value).strip()


def _header(rows: Iterable[tuple[int, list[str]]]) -> tuple[int, list[str], dict[str, int]]:
    """The row that names the most columns. A title above it may name one."""
    found = ((number, cells, columns.recognize(cells[: limits.SHEET_COLUMNS])) for number, cells in rows)
    usable = (row for row in found if columns.IDENTIFYING & row[2].keys())
    return max(usable, key=lambda row: (len(row[2]), sum(map(bool, row[1]))), default=(0, [], {}))


def _table(rows: Rows, other_sheets: list[str]) -> Table:
    filled = list(islice((row for row in rows if any(row[1])), limits.SHEET_ROWS + HEADER_WITHIN + 1))
    at, headings, positions = _header(filled[:HEADER_WITHIN])
    if not positions:
        raise Refused(_NO_HEADER)
    if any(headings[limits.SHEET_COLUMNS :]):
        raise Refused(f"The table has more than {limits.SHEET_COLUMNS} columns.")
    body = [(number, cells) for number, cells in filled if number > at and cells != headings]
    body = [(number, cells) for number, cells in body if not _SUMMARY.fullmatch(next(filter(None, cells)))]
    if body and all(_UNIT.fullmatch(cell) for cell in body[0][1]):  # a second header row
        units = body.pop(0)[1]
        if "weight" in positions and "lb" in "".join(units[positions["weight"] :][:1]).lower():
            positions["weight_lb"] = positions.pop("weight")
    if len(body) > limits.SHEET_ROWS:
        raise Refused(f"The table has more than {limits.SHEET_ROWS:,} rows. Import it in parts.")
    return Table(headings, positions, body, other_sheets)
