"""Named tuples as stored JSON: a column for each field, by name, so that later releases can add fields."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, TypeVar

import orjson

from classifier.errors import check_version

FORMAT_VERSION = 2

Item = TypeVar("Item", bound=tuple)


def pack(kind: Any, items: Sequence[tuple]) -> bytes:
    """A column that holds only its default is left out."""
    columns = dict(zip(kind._fields, zip(*items, strict=True), strict=bool(items)))
    for name, default in kind._field_defaults.items():
        if items and columns[name].count(default) == len(items):
            del columns[name]
    return orjson.dumps({"format_version": FORMAT_VERSION, "columns": columns}, default=tuple)


def unpack(kind: type[Item], data: bytes, format_1_columns: Sequence[str]) -> list[Item]:
    """Format 1 was a list of rows, with no names."""
    stored = orjson.loads(data)
    if isinstance(stored, list):
        columns = dict(zip(format_1_columns, zip(*stored, strict=True), strict=False))
    else:
        check_version("A stored list", stored["format_version"], FORMAT_VERSION)
        columns = stored["columns"]
    if not columns:
        return []
    named: Any = kind
    cells = (columns.get(name) or repeat(named._field_defaults[name]) for name in named._fields)
    return list(map(tuple.__new__, repeat(kind), zip(*cells, strict=False)))  # Thrice as fast as `_make`.
