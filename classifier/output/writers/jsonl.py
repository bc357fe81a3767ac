"""JSON Lines: each row with its neighbours and regions.

The text is put together from whole columns, which is faster than making a dict for each object.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from classifier.output.hits import Hits
from classifier.output.predictions import NEIGHBOUR_KEYS, ProfileMatch, Region
from classifier.output.results import Results
from classifier.output.writers import Writer

# The JSON of each of several values, with a character for each byte: strings join faster than bytes.
Texts = list[str]
_BYTES = "latin-1"


class JsonLines(Writer):
    def add(self, results: Results) -> bytes:
        more = {
            "gene_source": [record.source or None for record in results.records],
            "translation_table": [record.code or None for record in results.records],
            "model": [self.model_name] * len(results),
            "program": [self.program] * len(results),
        }
        return "".join(_objects(_columns(results) | _encoded(more), "}\n")).encode(_BYTES)


def as_object(result: Results) -> dict[str, Any]:
    """One record as the API has it, and as its line begins."""
    return orjson.loads(_objects(_columns(result))[0].encode(_BYTES))


def _columns(results: Results) -> dict[str, Texts]:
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


def _hit_objects(hits: Hits, keys: Sequence[str]) -> Texts:
    return _objects({key: _each(hits.column(key)) for key in keys})


def _encoded(columns: Mapping[str, Sequence]) -> dict[str, Texts]:
    return {key: _each(column) for key, column in columns.items()}


def _each(values: Sequence | np.ndarray) -> Texts:
    if not len(values):
        return []
    if isinstance(values, np.ndarray):
        return _json(np.ascontiguousarray(values), orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(",")
    if values[0] == values[-1] and values.count(values[0]) == len(values):
        return [_json(values[0])] * len(values)
    # Indented, they stand a line each, since JSON escapes the line feeds in a string.
    return _json(values, orjson.OPT_INDENT_2)[4:-2].split(",\n  ")


def _json(value: Any, option: int = 0) -> str:
    return orjson.dumps(value, option=option).decode(_BYTES)


def _arrays(groups: Iterable[Texts]) -> Texts:
    return [f"[{text}]" for text in map(",".join, groups)]


def _objects(columns: dict[str, Texts], end: str = "}") -> Texts:
    parts: list[Iterable[str]] = []
    fixed = "{"  # What all have in common since the last column that varies.
    for key, column in columns.items():
        fixed += f'"{key}":'
        if parts and column and column[0] is column[-1] and column.count(column[0]) == len(column):
            fixed += f"{column[0]},"
        else:
            parts += repeat(fixed), column
            fixed = ","
    return list(map("".join, zip(*parts, repeat(fixed[:-1] + end))))
