"""The sheets of an Excel workbook, as tables."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from classifier.core.references import Choice, Layout
from classifier.errors import InputError
from classifier.reading.bundles import open_zip
from classifier.reading.choices import UnclearError, naming, samples
from classifier.reading.references.tables import Table, from_rows

_MAX_BYTES = 500_000_000
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^>]*?ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            sizes = {entry.filename: entry.file_size for entry in open_zip(file).infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            return False
    if "xl/workbook.xml" in sizes and sum(sizes.values()) > _MAX_BYTES:
        raise InputError("The workbook is too large. Save the sheet as CSV.")
    return "xl/workbook.xml" in sizes


def read_sheets(path: Path, layout: Layout) -> dict[str, Table]:
    """The sheet that the layout names, or else each one that is neither hidden nor empty."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {
                sheet.title: _rows(sheet)
                for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
                if sheet.sheet_state == "visible" or sheet.title == layout.sheet
            }
    except Exception as error:  # Zip, XML and the workbook's own structure can each be at fault.
        raise InputError("The workbook is damaged. Save the sheet as CSV.") from error
    tables = {}
    for title, rows in sheets.items():
        if any(map(any, rows)) and (title == layout.sheet or layout.sheet not in sheets):
            with naming(f"Sheet {title!r}"):
                tables[title] = from_rows(enumerate(rows, 1), layout)
    if not tables:
        raise InputError("The workbook is empty.")
    if layout.sheet and layout.sheet not in sheets and len(tables) > 1:
        choices = (sheet_choice(title, table) for title, table in tables.items())
        raise UnclearError(f"The workbook has no sheet {layout.sheet!r}.", choices)
    return tables


def sheet_choice(title: str, table: Table) -> Choice:
    return Choice("sheet", title, title, samples(" ".join(cells[:4]) for _, cells in table.head))


def _rows(sheet: Any) -> list[list[str]]:
    from openpyxl.utils import column_index_from_string

    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
    # openpyxl tells of merged cells only when it holds an object for each cell that they cover.
    with sheet._get_source() as source:
        merged = _MERGED.findall(source.read())
    for letters, top, bottom in merged:
        place = column_index_from_string(letters.decode()) - 1
        first, *below = rows[int(top) - 1 : int(bottom)] or [[]]
        for row in below if place < len(first) else ():
            row += [""] * (place + 1 - len(row))
            row[place] = first[place]
    return rows
