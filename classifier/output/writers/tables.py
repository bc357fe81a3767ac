"""The result table, for programs and for spreadsheets."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import orjson

from classifier.output.predictions import Row
from classifier.output.writers import Writer

if TYPE_CHECKING:
    from classifier.output.results import Results

_FORMULA = re.compile(r"(?:^|(?<=;))(?=\"*[=+\-@\uff1d\uff0b\uff0d\uff20])")
# Such as 007, 1E5, 14-3-3 and SEPT2. A plain whole number comes through unharmed.
_NUMBER_OR_DATE = re.compile(
    r"0\d+|\d{12,}|\d+(?:[-/:.,]\d+){1,2}|[\d.]+e[-+]?\d+"
    r"|(?:jan|feb|mar|march|apr|april|may|jun|jul|aug|sep|sept|oct|nov|dec)-?\d{1,4}",
    re.IGNORECASE,
)
_OUR_TEXT = "status", "family_confidence", "strand"  # A spreadsheet reads these rightly as they are.


class Tsv(Writer):
    def start(self) -> bytes:
        return tab_separated([Row._fields])

    def add(self, results: Results) -> bytes:
        return tab_separated_columns(results.table().values())


class Csv(Writer):
    def start(self) -> bytes:
        # Without the mark, Excel guesses the encoding.
        return (",".join(Row._fields) + "\r\n").encode("utf-8-sig")

    def add(self, results: Results) -> bytes:
        columns = (
            _cells(column, "") if name in _OUR_TEXT or _is_numeric(column) else each_once(_as_text, column)
            for name, column in results.table().items()
        )
        csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
        return text.getvalue().encode()


def tab_separated(rows: Iterable[Sequence[Any]]) -> bytes:
    return tab_separated_columns(zip(*rows, strict=True))


def tab_separated_columns(columns: Iterable[Sequence[Any]]) -> bytes:
    return "\n".join([*map("\t".join, zip(*map(_cells, columns), strict=True)), ""]).encode()


def each_once(write: Callable[[Any], Any], column: Sequence[Any]) -> Iterable[Any]:
    """Like `map`. Most columns have few distinct cells, and a look-up costs far less than writing one."""
    distinct = set(column)
    return map(dict(zip(distinct, map(write, distinct), strict=True)).__getitem__, column)


def _cells(column: Sequence[Any], empty: str = "-") -> list[str]:
    if not _is_numeric(column):
        return [empty if value is None else f"{value}" for value in column]
    # orjson prints numbers many times faster than Python, and alike but for some powers of ten.
    texts = orjson.dumps(column).decode()[1:-1].replace("null", empty).split(",")
    return [
        f"{value}" if value and (1e-10 < value < 1e-4 or value >= 1e16) else text
        for value, text in zip(column, texts, strict=True)
    ]


def _is_numeric(column: Sequence[Any]) -> bool:
    """A column of only zeros passes for text, which prints alike."""
    return isinstance(next(filter(None, column), None), int | float)


def _as_text(cell: Any) -> str:
    """Keep a spreadsheet from running or converting a cell, also where it splits cells at semicolons."""
    if not isinstance(cell, str):
        return "" if cell is None else f"{cell}"
    if _NUMBER_OR_DATE.fullmatch(cell):
        return f"'{cell}"
    return cell if cell[:1].isalnum() and ";" not in cell else _FORMULA.sub("'", cell)
