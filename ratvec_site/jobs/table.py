"""A job's result table as one immutable, memory-mapped file, to search, filter, sort and page.

Results are written once and then only read, so they need no database rows: scanning a column of a
million numbers is quicker than a deep OFFSET, and no index has to be kept up while workers write.

The file holds, in order: each row's searchable text; each row as JSON; a KEYS entry for each row;
a JSON footer; and the footer's length in eight bytes.
"""

import io
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from mmap import mmap
from operator import attrgetter
from typing import IO, NamedTuple

import numpy as np
import orjson

from classifier.core.records import Record
from classifier.output.predictions import Row

FORMAT_VERSION = 1
STATUSES = ("assigned", "skipped", "unassigned")  # In the order of sorting.
NUMBERS = ("length", "confidence", "identity", "coverage", "evalue", "distance")
SORTS = ("record", "id", "status", "family", *NUMBERS)
KEYS = np.dtype(
    [("text_end", "<i8"), ("json_end", "<i8")]
    + [("id", "<i4"), ("status", "<i4"), ("family", "<i4")]  # A rank, and two indices.
    + [(name, "<f8") for name in NUMBERS]  # NaN is an empty cell.
)
_BLOCK = 1 << 17  # Bytes of text searched at a time, to stay in the processor's cache.

Call = tuple[str, str]  # A row's `family` and `family_name`.


class Entry(NamedTuple):
    row: Row
    description: str


class FamilyCount(NamedTuple):
    family: str
    proteins: int


@dataclass(frozen=True)
class Query:
    search: str = ""  # Every word, in any case, in the header, neighbour, family or its name.
    status: str = ""
    family: str = ""  # One of the assigned families.
    min_confidence: float | None = None
    sort: str = "record"  # One of SORTS; "-" before it for descending. Empty cells come last.


class Table:
    def __init__(self, data: bytes | mmap) -> None:
        self.data = data
        footer = orjson.loads(data[-8 - int.from_bytes(data[-8:], "little") : -8])
        self.calls: list[Call] = [tuple(call) for call in footer["calls"]]
        self.text = np.frombuffer(data, np.uint8, footer["text"])
        self.json = np.frombuffer(data, np.uint8, footer["json"], footer["text"])
        self.keys = np.frombuffer(data, KEYS, footer["rows"], footer["text"] + footer["json"])

    def entry(self, index: int) -> Entry:
        start = self.keys["json_end"][index - 1] if index else 0
        *cells, description = orjson.loads(self.json[start : self.keys["json_end"][index]].tobytes())
        return Entry(Row(*cells), description)

    def family_counts(self) -> list[FamilyCount]:
        """Largest first. A protein counts for each of its families."""
        counts: Counter[str] = Counter()
        for (families, _), rows in zip(self.calls, np.bincount(self.keys["family"]).tolist(), strict=True):
            for family in filter(None, set(families.split(";"))):
                counts[family] += rows
        return [FamilyCount(*item) for item in sorted(counts.items(), key=lambda item: (-item[1], item[0]))]

    def select(self, query: Query) -> "Selection":
        wanted = np.ones(len(self.keys), bool)
        if query.status:
            wanted &= self.keys["status"] == STATUSES.index(query.status)
        if query.family:
            wanted &= self._with_call([query.family in families.split(";") for families, _ in self.calls])
        if query.min_confidence is not None:
            wanted &= self.keys["confidence"] >= query.min_confidence
        # Long words first: they tend to be rare, and leave the others few rows to look at.
        for word in sorted(set(query.search.casefold().split()), key=len, reverse=True):
            in_call = self._with_call([word in " ".join(call).casefold() for call in self.calls])
            wanted &= in_call | self._with_text(word.encode(), wanted & ~in_call)
        return Selection(self, np.flatnonzero(wanted), query.sort)

    def sort_values(self, column: str) -> np.ndarray:
        if column == "family":
            ranks = np.argsort(sorted(range(len(self.calls)), key=self.calls.__getitem__))
            return np.where([bool(families) for families, _ in self.calls], ranks, np.nan)[self.keys[column]]
        return np.arange(len(self.keys)) if column == "record" else self.keys[column]

    def _with_call(self, matches: list[bool]) -> np.ndarray:
        return np.array(matches)[self.keys["family"]]

    def _with_text(self, word: bytes, of_interest: np.ndarray) -> np.ndarray:
        ends = np.append(0, self.keys["text_end"])
        found = np.zeros(len(self.keys), bool)
        if len(few := np.flatnonzero(of_interest)) < len(found) // 20:
            spans = zip(ends[few].tolist(), ends[few + 1].tolist(), strict=True)
            found[few] = [self.data.find(word, start, end) >= 0 for start, end in spans]
            return found
        cuts = np.unique([*ends.searchsorted(np.arange(0, ends[-1], _BLOCK)), len(found)]).tolist()
        for first, last in pairwise(cuts):
            if of_interest[first:last].any():
                places = _find(self.text[ends[first] : ends[last]], word)
                found[first:last] = np.diff(places.searchsorted(ends[first : last + 1] - ends[first])) > 0
        return found


@dataclass(frozen=True)
class Selection:
    """The rows that match a query, in its order. Slice it, as Django's Paginator does."""

    table: Table
    indices: np.ndarray
    sort: str

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, page: slice) -> list[Entry]:
        start, stop, _ = page.indices(len(self))
        if start >= stop:
            return []
        values = self.table.sort_values(self.sort.removeprefix("-"))[self.indices].astype(float)
        if self.sort.startswith("-"):
            values = -values
        values[np.isnan(values)] = np.inf
        # Only the values between the page's first and last are sorted. Ties stay in input order.
        low, high = np.sort(values)[[start, stop - 1]]
        near = np.flatnonzero((values >= low) & (values <= high))
        before = np.count_nonzero(values < low)
        chosen = near[np.argsort(values[near], kind="stable")[start - before : stop - before]]
        return [self.table.entry(index) for index in self.indices[chosen].tolist()]


def _find(text: np.ndarray, word: bytes) -> np.ndarray:
    """Where the word starts. Three of its letters are compared everywhere, the rest where those match."""
    room = max(len(text) - len(word) + 1, 0)
    matches = text[:room] == word[0]
    for offset in {len(word) // 2, len(word) - 1} - {0}:
        matches &= text[offset : offset + room] == word[offset]
    places = np.flatnonzero(matches)
    if len(word) <= 3 or not len(places):
        return places
    return places[np.ndarray(room, f"S{len(word)}", text.data, strides=(1,))[places] == word]


def build(rows: list[Row], records: list[Record]) -> bytes:
    """The table of one chunk."""
    pairs = list(zip(rows, records, strict=True))
    texts = [
        f"{row.id} {record.description} {row.neighbour or ''}\n".casefold().encode() for row, record in pairs
    ]
    lines = [orjson.dumps((*row, record.description)) for row, record in pairs]
    calls: dict[Call, int] = {}
    keys = np.zeros(len(rows), KEYS)
    keys["text_end"] = np.cumsum(list(map(len, texts)))
    keys["json_end"] = np.cumsum(list(map(len, lines)))
    keys["status"] = [STATUSES.index(row.status) for row in rows]
    keys["family"] = [calls.setdefault((row.family or "", row.family_name or ""), len(calls)) for row in rows]
    for name in NUMBERS:
        keys[name] = np.array(list(map(attrgetter(name), rows)), float)
    file = io.BytesIO()
    file.writelines(texts + lines)
    _finish(file, keys, _ids(b"".join(texts)), list(calls))
    return file.getvalue()


def merge(tables: Iterable[Table], file: IO[bytes], scratch: IO[bytes]) -> None:
    """Join the chunks' tables, holding only the keys and ids in memory."""
    calls: dict[Call, int] = {}
    parts, ids = [], []
    for table in tables:
        keys = table.keys.copy()
        keys["text_end"] += file.tell()
        keys["json_end"] += scratch.tell()
        keys["family"] = np.array([calls.setdefault(call, len(calls)) for call in table.calls])[
            keys["family"]
        ]
        parts.append(keys)
        ids += _ids(table.text.tobytes())
        file.write(table.text.data)
        scratch.write(table.json.data)
    scratch.seek(0)
    shutil.copyfileobj(scratch, file)
    _finish(file, np.concatenate(parts), ids, list(calls))


def _ids(text: bytes) -> list[bytes]:
    return [line.partition(b" ")[0] for line in text.split(b"\n")[:-1]]


def _finish(file: IO[bytes], keys: np.ndarray, ids: list[bytes], calls: list[Call]) -> None:
    keys["id"][sorted(range(len(ids)), key=ids.__getitem__)] = np.arange(len(ids))
    sizes = {"rows": len(keys), "text": int(keys["text_end"][-1]), "json": int(keys["json_end"][-1])}
    footer = orjson.dumps({"format_version": FORMAT_VERSION, **sizes, "calls": calls})
    file.writelines([keys.view(np.uint8).data, footer, len(footer).to_bytes(8, "little")])
