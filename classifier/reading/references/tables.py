"""Tables as spreadsheets save them: any delimiter, a title above the header, columns in any order."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from classifier.core.references import Layout
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.references import names

_MAX_TITLE_ROWS = 30
_SAMPLE = 2000

csv.field_size_limit(limits.MAX_STRETCH)

Row = tuple[int, list[str]]  # With its line's number.


class Table(NamedTuple):
    """The header is empty where none was found. `head` holds the first rows, to judge the columns by."""

    header: tuple[str, ...]
    head: list[Row]
    rest: Iterator[Row]
    tool: str = ""  # The program that wrote it, where that is known.

    @classmethod
    def of(cls, header: Iterable[str], rows: Iterable[Row], tool: str = "") -> "Table":
        rest = iter(rows)
        return cls(tuple(header), list(islice(rest, _SAMPLE)), rest, tool)

    @property
    def rows(self) -> Iterator[Row]:
        """They can be read once."""
        return chain(self.head, self.rest)

    @property
    def width(self) -> int:
        filled = (place for _, cells in self.head for place, cell in enumerate(cells, 1) if cell)
        return len(self.header) or max(filled, default=0)

    def has(self, *roles: str) -> bool:
        """Whether a column is named for any of them."""
        return bool(names.places(self.header, *roles))

    def column(self, place: int) -> list[str]:
        """The first cells that are not empty."""
        return [cells[place] for _, cells in self.head if place < len(cells) and cells[place]]

    def title(self, place: int) -> str:
        """As an option names the column."""
        title = self.header[place] if place < len(self.header) else ""
        return title if title and self.header.count(title) == 1 else str(place + 1)


def read_table(blocks: Iterable[str], layout: Layout) -> Table:
    lines = (line for block in blocks for line in block.splitlines(keepends=True))
    head = list(islice(lines, _MAX_TITLE_ROWS))
    known = _known(layout)
    delimiter = max("\t,;| ", key=lambda delimiter: _fit(head, delimiter, known))
    # These publishers' cells hold quotation marks, and are not quoted.
    unquoted = head[0].startswith("Entry\t") or (head[0].startswith("PF") and head[0].count("\t") == 4)
    quoted = not unquoted or any('""' in line for line in head)
    return from_rows(_split(chain(head, lines), delimiter, quoted=quoted), layout)


def from_rows(rows: Iterable[Row], layout: Layout) -> Table:
    """The header is the early row with the most known names."""
    stripped = ((line, list(map(str.strip, cells))) for line, cells in rows)
    filled = (row for row in stripped if any(row[1]))
    head = list(islice(filled, _MAX_TITLE_ROWS))
    known = _known(layout)
    scores = [_score(cells, known) for _, cells in head]
    best = scores.index(max(scores)) if any(scores) else None
    if best is None or (scores[best] == 1 and not _is_header(head, best)):
        return Table.of((), _without_comments(chain(head, filled)))
    header = [head[best][1][0].lstrip("# "), *head[best][1][1:]]
    return Table.of(header, _body(_without_comments(chain(head[best + 1 :], filled)), header))


def is_header(line: str) -> bool:
    return any(_score(line.split(delimiter), names.KNOWN) > 1 for delimiter in "\t,;")


def _known(layout: Layout) -> set[str]:
    named = (names.plain(column) for column in (layout.id_column, layout.family_column))
    return names.KNOWN | {name for name in named if name and not name.isdecimal()}


def _score(cells: list[str], known: set[str]) -> int:
    return len(known.intersection(map(names.plain, cells[:1000])))


def _is_header(head: list[Row], place: int) -> bool:
    """Of a row with a single known name: only titles stand above it, and nothing in it comes again."""
    cells, below = head[place][1], [cells for _, cells in _without_comments(head[place + 1 :])]
    if sum(map(bool, cells)) == 1:
        return names.place(cells, "sequence") is not None
    above = (sum(map(bool, cells)) for _, cells in _without_comments(head[:place]))
    return max(above, default=0) < 2 and not any(
        cell and cell == other for row in below for cell, other in zip(cells, row, strict=False)
    )


def _fit(head: list[str], delimiter: str, known: set[str]) -> tuple[int, ...]:
    """How well a delimiter explains the first lines: by the header it finds, then by splitting them all."""
    rows = [line.split(delimiter) for line in head if line.strip()]
    header = max((_score(row, known) for row in rows if len(row) > 1), default=0)
    widths = [len(row) for row in rows if not row[0].startswith(("#", "sep="))]
    below_title = list(dropwhile((1).__eq__, widths))
    splits = 2 * len(below_title) > len(widths) and min(below_title) > 1
    # Titles and names hold spaces too, and ids hold pipes, so those are the last resort.
    header = header if header > 1 and delimiter != " " else 0
    if not splits or delimiter in "| ":
        return header, splits and delimiter == " "
    return header, 2 + (delimiter == "\t"), len(below_title), len(set(below_title)) == 1, min(below_title)


def _split(lines: Iterable[str], delimiter: str, *, quoted: bool) -> Iterator[Row]:
    tabs = delimiter == "\t"  # Between tabs, programs leave quotes as they are, and only spreadsheets quote.
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted or not tabs else csv.QUOTE_NONE,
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


def _body(rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise InputError(
                f"Line {line} has more cells than the header has names. Name every column, "
                "and put quotation marks around a cell that holds the delimiter."
            )
        if cells != header:  # Tables joined by `cat` repeat it.
            yield line, cells


def _without_comments(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not row[1][0].startswith(("#", "sep=")))
