"""A stored table: its rows, and what they share."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from mmap import mmap
from typing import NamedTuple

import numpy as np
import orjson

from classifier.output.predictions import Row
from ratvec_site.jobs.table import layout
from ratvec_site.jobs.table.layout import KEYS, LINK, Term
from ratvec_site.jobs.table.query import Query, Selection, containing, matching

_PIECE = 1 << 20  # Bytes of a download.


class Entry(NamedTuple):
    row: Row
    description: str


class FamilyCount(NamedTuple):
    family: str
    proteins: int


class Facet:
    """One kind of term, and which rows have which."""

    def __init__(self, terms: memoryview, links: memoryview, rows: int) -> None:
        self.stored: list[list[str]] = orjson.loads(terms)  # Each the fields of a `Term`.
        self._rows = rows
        self.links = np.frombuffer(links, LINK)

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, number: int) -> Term:
        return Term(*self.stored[number])

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {term[0]: number for number, term in enumerate(self.stored)}

    def term(self, id: str) -> Term:
        return self[self.numbers[id]] if id in self.numbers else Term(id)

    def of_row(self, index: int) -> list[tuple[Term, float]]:
        first, last = (bisect_left(self.links["row"], row) for row in (index, index + 1))
        return [(self[term], confidence) for _, term, confidence in self.links[first:last].tolist()]

    def largest(self, most: int | None = None) -> list[tuple[Term, int]]:
        """The terms with their numbers of rows, and among equals in order of id."""
        counts = np.bincount(self.links["term"], minlength=len(self))
        floor = np.sort(counts)[-most] if most and most < len(self) else 0
        found = [(-int(counts[n]), self.stored[n]) for n in np.flatnonzero(counts >= floor).tolist()]
        return [(Term(*term), -count) for count, term in sorted(found)[:most]]

    def having(self, id: str, confidence: float = 0) -> np.ndarray:
        links = self.links[self.links["term"] == self.numbers.get(id, -1)]
        return self._mask(links["row"][links["confidence"] >= confidence])

    def mentioning(self, word: str) -> np.ndarray:
        return self._having_any([word in text for text in self._texts])

    def matching(self, search: str) -> list[int]:
        """The numbers of the terms that mention every word."""
        return containing(self._texts, search)

    def under(self, id: str) -> np.ndarray:
        """For ids such as EC numbers, in which 2.7 stands for 2.7.1.1 and its like."""
        return self._having_any([f"{own}.".startswith(f"{id}.") for own in self.numbers])

    def rows(self) -> int:
        """How many have any term."""
        return int(np.count_nonzero(np.diff(self.links["row"], prepend=-1)))

    def _having_any(self, terms: list[bool]) -> np.ndarray:
        return self._mask(self.links["row"][np.array(terms)[self.links["term"]] if any(terms) else slice(0)])

    @cached_property
    def _texts(self) -> list[str]:
        return [" ".join(term).casefold() for term in self.stored]

    def _mask(self, rows: np.ndarray) -> np.ndarray:
        mask = np.zeros(self._rows, bool)
        mask[rows] = True
        return mask


class Table:
    def __init__(self, data: bytes | mmap) -> None:
        self._data, self._sections = memoryview(data), layout.read_footer(data)["sections"]
        self._facets: dict[str, Facet] = {}
        self.keys = np.frombuffer(self.section("keys"), KEYS)

    def __len__(self) -> int:
        return len(self.keys)

    def section(self, name: str) -> memoryview:
        return self._data[slice(*self._sections[name])]

    def facet(self, name: str) -> Facet:
        if name not in self._facets:
            terms = self.section("terms.family" if name == "twin" else f"terms.{name}")
            self._facets[name] = Facet(terms, self.section(f"links.{name}"), len(self))
        return self._facets[name]

    def entry(self, index: int) -> Entry:
        start = self.keys["json_end"][index - 1] if index else 0
        *cells, description = orjson.loads(self.section("json")[start : self.keys["json_end"][index]])
        return Entry(Row._make(cells), description)

    def family_counts(self) -> list[FamilyCount]:
        """Largest first. A protein counts for each of its families."""
        return [FamilyCount(term.id, count) for term, count in self.facet("family").largest()]

    def select(self, query: Query) -> Selection:
        return Selection(self, np.flatnonzero(matching(self, query)), query.sort)

    def tsv(self) -> Iterator[bytes]:
        yield ("\t".join(Row._fields) + "\n").encode()
        rows = self.section("tsv")
        for start in range(0, len(rows), _PIECE):
            yield bytes(rows[start : start + _PIECE])
