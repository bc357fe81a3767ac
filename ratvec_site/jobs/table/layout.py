"""The table's file: named sections, then a JSON footer that locates them, then its length in eight bytes.

text            Each row's own searchable words, in lower case
json            Each row's cells and its description. The footer names the cells.
tsv             The rows as the download has them
keys            KEYS, for each row
order.NAME      A line for each row, whose bytes sort as that column should. Only in a chunk's part.
sketches        Each row's, for finding its lookalikes. Only in a chunk's part.
terms.FACET     A JSON list of the facet's distinct terms
links.FACET     LINK, in order of row
links.twin      Families that a row lacks and a lookalike has, among several samples. Not in a part.
"""

import shutil
from collections.abc import Mapping
from mmap import mmap
from typing import IO, Any, NamedTuple

import numpy as np
import orjson

from classifier.core.references import Family
from classifier.errors import check_version
from classifier.output.predictions import Row

FORMAT_VERSION = 2
STATUSES = ("assigned", "skipped", "unassigned")  # In the order of sorting.
NUMBERS = ("length", "confidence", "identity", "coverage", "evalue", "distance")
RANKED = ("id", "family", "product", "sample")
FACETS = ("family", "contender", "clan", "product", "go", "ec", "interpro", "sample", "note")
KEYS = np.dtype(
    [("text_end", "<i8"), ("json_end", "<i8"), ("status", "<i4")]
    + [(name, "<f4") for name in RANKED]  # Exact up to 16 million rows.
    + [(name, "<f8") for name in NUMBERS]  # NaN is an empty cell, also among the ranks.
)
LINK = np.dtype([("row", "<i4"), ("term", "<i4"), ("confidence", "<f8")])
"""A row has a term. Only families and contenders have a confidence."""
PERHAPS = 0.1  # The confidence from which a family that was not assigned is worth naming.
NEAR_MISS = 0.3  # And that from which its absence is in doubt.
_LONGEST_LABEL = 30  # That of Pfam's names.


class Term(NamedTuple):
    """Something that many rows share, such as a family, a GO term or a sample."""

    id: str
    name: str = ""
    description: str = ""


def label(family: Family | Term) -> str:
    """What the pages call it. A long name is really a description, which sisters often share."""
    return family.name if 0 < len(family.name) <= _LONGEST_LABEL else family.id


def about(family: Family | Term) -> str:
    """What they say beside its label."""
    return ". ".join(filter(None, [family.name if family.name != label(family) else "", family.description]))


def read_footer(data: bytes | mmap) -> dict[str, Any]:
    footer = orjson.loads(data[-8 - int.from_bytes(data[-8:], "little") : -8])
    check_version("The job's table", footer["format_version"], FORMAT_VERSION)
    return footer


def is_outdated(data: bytes | mmap) -> bool:
    """Such a table is built again from the results, which hold all that it lacks."""
    footer = read_footer(data)
    return footer["format_version"] < FORMAT_VERSION or tuple(footer["columns"]) != Row._fields


def write(file: IO[bytes], sections: Mapping[str, IO[bytes]]) -> None:
    places = {}
    for name, section in sections.items():
        start = file.tell()
        section.seek(0)
        shutil.copyfileobj(section, file)
        places[name] = start, file.tell()
    footer = orjson.dumps({"format_version": FORMAT_VERSION, "columns": Row._fields, "sections": places})
    file.writelines([footer, len(footer).to_bytes(8, "little")])
