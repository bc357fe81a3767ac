"""Searching, filtering and sorting a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ratvec_site.jobs.table.layout import FACETS, NEAR_MISS, NUMBERS, RANKED, STATUSES

if TYPE_CHECKING:
    from ratvec_site.jobs.table.reading import Entry, Table

SORTS = ("record", "status", *RANKED, *NUMBERS)
FILTERS = {
    "family": "One of the assigned families, by id",
    "near_miss": "A family that just missed, or that a nearly identical protein of the job has, by id",
    "clan": "A clan's id",
    "product": "A product, in full",
    "go": "A GO term's id",
    "ec": "An EC number, or its first parts",
    "interpro": "An InterPro entry's id",
    "sample": "A sample's name",
}
_SEARCHED = [facet for facet in FACETS if facet != "contender"]
_BLOCK = 1 << 17  # Bytes of text searched at a time, to stay in the processor's cache.


@dataclass(frozen=True)
class Query:
    search: str = ""  # Every word, in any case, in something that is said of the row.
    status: str = ""
    family: str = ""
    min_confidence: float | None = None  # With a family, of that family; otherwise of the row.
    sort: str = "record"  # One of SORTS; "-" before it for descending. Empty cells come last.
    near_miss: str = ""
    clan: str = ""
    product: str = ""
    go: str = ""
    ec: str = ""
    interpro: str = ""
    sample: str = ""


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
        # Only the values between the page's first and last are sorted. Ties stay in input order.
        values = self._values
        low, high = np.sort(values)[[start, stop - 1]]
        near = np.flatnonzero((values >= low) & (values <= high))
        before = np.count_nonzero(values < low)
        chosen = near[np.argsort(values[near], kind="stable")[start - before : stop - before]]
        return [self.table.entry(index) for index in self.indices[chosen].tolist()]

    def position(self, record: int) -> int | None:
        """Where the record stands in this order, from 0, if it is selected."""
        own = int(self.indices.searchsorted(record - 1))
        if own == len(self) or self.indices[own] != record - 1:
            return None
        values = self._values
        return int(np.count_nonzero(values < values[own]) + np.count_nonzero(values[:own] == values[own]))

    @cached_property
    def _values(self) -> np.ndarray:
        column = self.sort.removeprefix("-")
        values = (self.indices if column == "record" else self.table.keys[column][self.indices]).astype(float)
        return np.where(np.isnan(values), np.inf, -values if self.sort.startswith("-") else values)


def matching(table: Table, query: Query) -> np.ndarray:
    wanted = np.ones(len(table), bool)
    if query.status:
        wanted &= table.keys["status"] == STATUSES.index(query.status)
    if query.min_confidence is not None and not query.family:
        wanted &= table.keys["confidence"] >= query.min_confidence
    for name in FILTERS:
        if id := getattr(query, name):
            wanted &= _with_term(table, name, id, query.min_confidence or 0)
    # Long words first: they tend to be rare, and leave the others few rows to look at.
    for word in sorted(set(query.search.casefold().split()), key=len, reverse=True):
        if wanted.any():
            in_terms = np.logical_or.reduce([table.facet(name).mentioning(word) for name in _SEARCHED])
            wanted &= in_terms | _with_text(table, word.encode(), wanted & ~in_terms)
    return wanted


def containing(texts: Sequence[str], search: str) -> list[int]:
    """Which of these texts, in lower case, have every word."""
    found = list(range(len(texts)))
    for word in set(search.casefold().split()):
        found = [number for number in found if word in texts[number]]
    return found


def _with_term(table: Table, name: str, id: str, confidence: float) -> np.ndarray:
    if name == "near_miss":
        return table.facet("contender").having(id, NEAR_MISS) | table.facet("twin").having(id)
    facet = table.facet(name)
    return facet.under(id) if name == "ec" else facet.having(id, confidence if name == "family" else 0)


def _with_text(table: Table, word: bytes, of_interest: np.ndarray) -> np.ndarray:
    text, ends = table.section("text"), np.append(0, table.keys["text_end"])
    found = np.zeros(len(table), bool)
    if len(few := np.flatnonzero(of_interest)) < len(found) // 20:
        spans = zip(ends[few].tolist(), ends[few + 1].tolist(), strict=True)
        found[few] = [word in text[start:end].tobytes() for start, end in spans]
        return found
    cuts = np.unique([*ends.searchsorted(np.arange(0, ends[-1], _BLOCK)), len(found)]).tolist()
    for first, last in pairwise(cuts):
        if of_interest[first:last].any():
            places = _find(np.frombuffer(text[ends[first] : ends[last]], np.uint8), word)
            found[first:last] = np.diff(places.searchsorted(ends[first : last + 1] - ends[first])) > 0
    return found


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
