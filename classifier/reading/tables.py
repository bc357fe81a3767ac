"""Tables as spreadsheets save them: any delimiter, a title above the header, columns in any order."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.bundles import open_zip

# What each column may be called, best first, without case, spaces or punctuation.
_COLUMN_NAMES = {
    "id": "id proteinid sequenceid seqid swissprotaccessionid entry accession proteinaccession uniprotid "
    "uniprot identifier geneid locustag protein gene",
    "family": "family familyid genefamily nodeid pfam pfamid pfamaccession familyaccession "
    "families proteinfamily label proteinfamilies class",
    "start": "start from begin domainstart",
    "end": "end to stop domainend",
    "sequence": "sequence sequences seq proteinsequence aminoacidsequence",
    "fragment": "fragment",
    "family_name": "familyname",
    "family_description": "familydescription",
    "name": "name shortname",
    "description": "description desc",
    "parent": "parent parentid parentfamily parentnodeid",
    "clan": "clan clanid clanaccession",
}
_ANNOTATIONS = {name: name for name in ("product", "gene", "organism", "ec", "go", "interpro")}
_PFAM_CLANS_COLUMNS = {"family": 0, "clan": 1, "name": 3, "description": 4}
_MAX_TITLE_ROWS = 30
_MAX_WORKBOOK_BYTES = 500_000_000

csv.field_size_limit(limits.MAX_STRETCH)

Rows = Iterator[tuple[int, list[str]]]


class Table(NamedTuple):
    """Rows below the header, each with its line number. `columns` is empty where no header was found."""

    columns: dict[str, int]
    rows: Rows
    header: tuple[str, ...] = ()

    def has(self, *names: str) -> bool:
        return all(name in self.columns for name in names)

    def others(self, *names: str) -> dict[str, int]:
        """The columns but these, under their names as annotations."""
        taken = {self.columns.get(name) for name in names}
        titles = {title.strip(): place for place, title in enumerate(self.header) if place not in taken}
        return {_ANNOTATIONS.get(_plain(title), title): place for title, place in titles.items() if title}

    def select(self, *names: str | int) -> Rows:
        """The named or numbered cells of each row; empty for a column that is absent."""
        places = [name if isinstance(name, int) else self.columns.get(name, -1) for name in names]
        padding = [""] * (max(places) + 2)  # For short rows; an absent column reads the last of it.
        for line, cells in self.rows:
            yield line, list(map(str.strip, map((cells + padding).__getitem__, places)))


def is_workbook(path: Path) -> bool:
    if not path.is_file():  # Looking into a pipe would use it up.
        return False
    with path.open("rb") as file:
        try:
            sizes = {entry.filename: entry.file_size for entry in open_zip(file).infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            return False
    if "xl/workbook.xml" in sizes and sum(sizes.values()) > _MAX_WORKBOOK_BYTES:
        raise InputError("The workbook is too large. Save the sheet as CSV.")
    return "xl/workbook.xml" in sizes


def read_workbook(path: Path) -> Table:
    """The first sheet that has a header, or else the first sheet."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            tables = []
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs state them wrongly.
                rows = [["" if cell is None else str(cell) for cell in row[:100]] for row in sheet.values]
                tables.append(_find_header(enumerate(rows, 1)))
                if tables[-1].columns:
                    return tables[-1]
            return tables[0]
    except InputError:
        raise
    except Exception as error:  # Zip, XML and the workbook's own structure can each be at fault.
        raise InputError("The workbook is damaged. Save the sheet as CSV.") from error


def read_table(blocks: Iterable[str]) -> Table:
    lines = (line for block in blocks for line in block.splitlines(keepends=True))
    head = list(islice(lines, _MAX_TITLE_ROWS))
    if head and re.match(r"PF\d{5}\t(?:CL\d{4}|\\N)?\t[^\t]*\t[^\t]+\t", head[0]):
        return Table(_PFAM_CLANS_COLUMNS, _split(chain(head, lines), "\t", quoted=False))
    delimiter = max("\t,;| ", key=lambda delimiter: _fit(head, delimiter))
    from_uniprot = bool(head) and head[0].startswith("Entry\t")  # Its cells hold quotes, and are not quoted.
    return _find_header(_split(chain(head, lines), delimiter, quoted=not from_uniprot))


def _fit(head: list[str], delimiter: str) -> tuple[int, bool]:
    """How well a delimiter explains the first lines: by the header it finds, then by splitting them all."""
    rows = [line.split(delimiter) for line in head if line.strip()]
    # Titles and names hold spaces too, so they are the last resort.
    header = 0 if delimiter == " " else max(map(len, map(_columns, rows)), default=0)
    return header, all(len(row) > 1 for row in rows if not row[0].startswith(("#", "sep=")))


def _split(lines: Iterable[str], delimiter: str, *, quoted: bool) -> Rows:
    tabs = delimiter == "\t"  # Between tabs, programs leave quotes as they are, and only spreadsheets quote.
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=not tabs,
    )
    line = 1
    try:
        for cells in reader:
            if tabs and reader.line_num > line and any("\t" in cell.partition("\n")[2] for cell in cells):
                raise csv.Error("the quote has swallowed other rows")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f'Line {line} has a stray quotation mark ("). Remove it, or close it.') from None


def _find_header(rows: Rows) -> Table:
    rows = ((line, cells) for line, cells in rows if any(map(str.strip, cells)))
    head = list(islice(rows, _MAX_TITLE_ROWS))
    found = [_columns(cells) for _, cells in head]
    columns = max(found, key=len, default={})
    if not columns:
        return Table({}, _without_comments(chain(head, rows)))
    place = found.index(columns)
    line, header = head[place]
    names = list(map(_plain, header))
    for column, number in columns.items():
        if column in ("id", "family", "start", "end", "sequence") and names.count(names[number]) > 1:
            raise InputError(f"Line {line} has two columns called {header[number]!r}. Rename one.")
    return Table(columns, _body(_without_comments(chain(head[place + 1 :], rows)), header), tuple(header))


def _body(rows: Rows, header: list[str]) -> Rows:
    for line, cells in rows:
        if len(cells) > len(header) and "".join(cells[len(header) :]).strip():
            raise InputError(
                f"Line {line} has more cells than the header has names. Name every column, "
                "and put quotation marks around a cell that holds the delimiter."
            )
        if cells != header:  # Tables joined by `cat` repeat it.
            yield line, cells


def _without_comments(rows: Rows) -> Rows:
    return (row for row in rows if not row[1][0].startswith("#"))


def _columns(cells: list[str]) -> dict[str, int]:
    """The known columns, if these cells can be a header."""
    names = [_plain(cell) for cell in cells[:1000]]
    columns = {}
    for column, spellings in _COLUMN_NAMES.items():
        if spelling := next((spelling for spelling in spellings.split() if spelling in names), None):
            columns[column] = names.index(spelling)
    if "start" in columns and names[columns["start"]] == "from" and "end" not in columns:
        del columns["start"]  # UniProt's id mapping calls the id that was asked for "From".
    return columns if len(columns) > 1 or (len(cells) == 1 and "sequence" in columns) else {}


def _plain(cell: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", cell[:100]).lower()
