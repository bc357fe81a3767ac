"""Which neighbours and profile matches a batch's records and regions show.

They are handed in as lists, one item for each hit, so that predictions and JSON share this arrangement.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np

from classifier.core.ragged import expand, ranks
from classifier.model import Model
from classifier.output.findings import Findings
from classifier.output.grouping import placed
from classifier.output.hits import Hits
from classifier.output.labels import labels_of


class Evidence:
    """`lengths` are the records'. Each record and each region shows at `most` so many neighbours."""

    def __init__(self, model: Model, found: Findings, lengths: np.ndarray, most: int) -> None:
        self._model, self._found, self._lengths, self._most = model, found, lengths, most
        self.hits = self._of(found.hits)
        self.profile_hits = self._of(found.profile_hits[found.profile_backing["hit"]])
        listed = np.flatnonzero(found.hits["listed"])
        self._listed = listed[ranks(found.hits["record"][listed]) < most]
        calls, assigned = found.calls, np.flatnonzero(found.calls["assigned"])
        self._regions = assigned[np.lexsort([calls[name][assigned] for name in ("end", "start", "record")])]

    def listed(self, neighbours: list) -> Iterator[list]:
        """Each record's own."""
        records = self._found.hits["record"][self._listed]
        return _runs(_taken(neighbours, self._listed), np.bincount(records, minlength=len(self._lengths)))

    def listed_alignments(self) -> tuple[np.ndarray, Hits]:
        """The listed hits that align anything, after their records."""
        hits = self._found.hits[self._listed]
        hits = hits[hits["query_end"] > hits["query_start"]]
        return hits["record"], self._of(hits)

    def region_columns(self, neighbours: list, profile_matches: list) -> list[Any]:
        """One for each field of `Region`. Each record's regions are in order along it."""
        found, calls = self._found, self._found.calls[self._regions]
        labels = labels_of(self._model)
        first, last = np.searchsorted(found.backing["call"], [self._regions, self._regions + 1])
        last = np.minimum(last, first + self._most)
        backers = _taken(neighbours, found.backing["hit"][expand(first, last)[1]])
        matches = placed(profile_matches, found.profile_backing["call"], len(found.calls))
        return [
            labels.ids[calls["family"]].tolist(),
            labels.names[calls["family"]].tolist(),
            *(
                each.tolist()
                for each in (calls["start"] + 1, calls["end"], calls["confidence"], ~calls["exact"])
            ),
            _runs(backers, last - first),
            _taken(matches, self._regions),
        ]

    def by_record(self, regions: Iterable) -> Iterator[list]:
        counts = np.bincount(self._found.calls["record"][self._regions], minlength=len(self._lengths))
        return _runs(regions, counts)

    def _of(self, hits: np.ndarray) -> Hits:
        return Hits(self._model, hits, self._found.blocks, self._lengths)


def _runs(items: Iterable, counts: np.ndarray) -> Iterator[list]:
    return map(list, map(islice, repeat(iter(items)), counts.tolist()))


def _taken(items: list, places: np.ndarray) -> list[Any]:
    return np.fromiter(items, object, len(items))[places].tolist()
