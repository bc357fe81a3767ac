"""JSON Lines: each row with its neighbours and regions.

The text is put together from whole columns, which is faster than making a dict for each object.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
import orjson

from classifier.output.hits import Hits
from classifier.output.predictions import NEIGHBOUR_KEYS, ProfileMatch, Region
from classifier.output.results import Results
from classifier.output.writers import Writer

Column = str | Iterable[str]
"""The JSON of each value, or of the one that all have. A character is a byte: strings join faster."""

_RUN = 256  # Values encoded at a time, so that their texts are used while they are in the cache.
_BYTES = "latin-1"


class JsonLines(Writer):
    def add(self, results: Results) -> bytes:
        more: dict[str, list] = {
            "gene_source": [record.source or None for record in results.records],
            "translation_table": [record.code or None for record in results.records],
            "model": [self.model_name] * len(results),
            "program": [self.program] * len(results),
        }
        file = io.BytesIO()
        file.writelines(line.encode(_BYTES) for line in _objects(_columns(results) | _encoded(more), "}\n"))
        return file.getvalue()


def as_object(result: Results) -> dict[str, Any]:
    """One record as the API has it, and as its line begins."""
    return orjson.loads(next(_objects(_columns(result))).encode(_BYTES))


def _columns(results: Results) -> dict[str, Column]:
    """Regions repeat their neighbours, and so can be huge. They are made only as their lines are."""
    evidence = results.evidence()
    neighbours = _hit_objects(evidence.hits, NEIGHBOUR_KEYS)
    matches = _hit_objects(evidence.profile_hits, ProfileMatch._fields)
    *plain, backers, matches = evidence.region_columns(neighbours, matches)
    regions = *map(_each, plain), _arrays(backers), [match or "null" for match in matches]
    return {
        **_encoded({**results.table(), "description": [record.description for record in results.records]}),
        "neighbours": _arrays(evidence.listed(neighbours)),
        "regions": _arrays(evidence.by_record(_objects(dict(zip(Region._fields, regions, strict=True))))),
    }


def _hit_objects(hits: Hits, keys: Sequence[str]) -> list[str]:
    return list(_objects({key: _each(hits.column(key)) for key in keys}))


def _encoded(columns: Mapping[str, Sequence]) -> dict[str, Column]:
    return {key: _each(column) for key, column in columns.items()}


def _each(values: Sequence | np.ndarray) -> Column:
    if (
        isinstance(values, list)
        and values
        and values[0] == values[-1]
        and values.count(values[0]) == len(values)
    ):
        return _json(values[0])
    runs = (values[start : start + _RUN] for start in range(0, len(values), _RUN))
    return chain.from_iterable(map(_split, runs))


def _split(values: Sequence | np.ndarray) -> list[str]:
    if isinstance(values, np.ndarray):
        return _json(np.ascontiguousarray(values), orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(",")
    # Indented, they stand a line each, since JSON escapes the line feeds in a string.
    return _json(values, orjson.OPT_INDENT_2)[4:-2].split(",\n  ")


def _json(value: Any, option: int = 0) -> str:
    return orjson.dumps(value, option=option).decode(_BYTES)


def _arrays(groups: Iterable[list[str]]) -> Iterator[str]:
    return (f"[{text}]" for text in map(",".join, groups))


def _objects(columns: Mapping[str, Column], end: str = "}") -> Iterator[str]:
    """At least one column must give each value."""
    parts: list[Iterable[str]] = []
    fixed = "{"  # What all have in common since the last column that varies.
    for key, column in columns.items():
        fixed += f'"{key}":'
        if isinstance(column, str):
            fixed += f"{column},"
        else:
            parts += repeat(fixed), column
            fixed = ","
    return map("".join, zip(*parts, repeat(fixed[:-1] + end)))
