"""How many proteins each family has, in all and in each sample."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING

from classifier.core.references import Family
from classifier.output.writers import Run, Writer
from classifier.output.writers.tables import tab_separated

if TYPE_CHECKING:
    from classifier.model import Model
    from classifier.output.results import Results

UNNAMED = "proteins"  # The column of pasted text or standard input.


class Counts:
    """A protein counts once in each of its families. Both tables begin with their header."""

    def __init__(self) -> None:
        self._samples: dict[str, int] = {}
        self._families: dict[str, Family] = {}
        self._counts: dict[str, array[int]] = defaultdict(partial(array, "I"))

    def add(self, results: Results) -> None:
        for record, answer in zip(results.records, results.answers(), strict=True):
            column = self._samples.setdefault(record.sample, len(self._samples))
            for family in answer.families:
                if (missing := column + 1 - len(counts := self._counts[family.id])) > 0:
                    self._families[family.id] = family
                    counts.extend(repeat(0, missing))
                counts[column] += 1

    def families(self) -> Iterator[tuple]:
        yield "family", "family_name", "proteins", "description"
        for family, counts in self._largest_first():
            yield family.id, family.name or None, sum(counts), family.description or None

    def matrix(self) -> Iterator[tuple]:
        yield "family", "family_name", *(name or UNNAMED for name in self._samples)
        for family, counts in self._largest_first():
            yield family.id, family.name or None, *counts, *repeat(0, len(self._samples) - len(counts))

    def _largest_first(self) -> Iterator[tuple[Family, array[int]]]:
        for id in sorted(self._counts, key=lambda id: (-sum(self._counts[id]), id)):
            yield self._families[id], self._counts[id]


class Families(Writer):
    def __init__(self, model: Model, run: Run) -> None:
        super().__init__(model, run)
        self._counts = Counts()

    def add(self, results: Results) -> bytes:
        self._counts.add(results)
        return b""

    def finish(self) -> Iterable[bytes]:
        return [tab_separated(self._counts.families())]


class Matrix(Families):
    def finish(self) -> Iterable[bytes]:
        for family, name, *counts in self._counts.matrix():
            yield "\t".join([family, name or "-", *map(str, counts)]).encode() + b"\n"
