"""Which neighbours and profile matches a batch's records and regions show.

They are handed in as lists, one item for each hit, so that predictions and JSON share this arrangement.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np

from classifier.core.ragged import ranks
from classifier.model import Model
from classifier.output.findings import Findings
from classifier.output.grouping import grouped, placed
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

    def listed(self, neighbours: list) -> list[list]:
        """Each record's own."""
        records = self._found.hits["record"][self._listed]
        return grouped(_taken(neighbours, self._listed), records, len(self._lengths))

    def listed_alignments(self) -> tuple[np.ndarray, Hits]:
        """The listed hits that align anything, after their records."""
        hits = self._found.hits[self._listed]
        hits = hits[hits["query_end"] > hits["query_start"]]
        return hits["record"], self._of(hits)

    def region_columns(self, neighbours: list, profile_matches: list) -> list[list]:
        """One for each field of `Region`. Each record's regions are in order along it."""
        found, calls = self._found, self._found.calls[self._regions]
        labels = labels_of(self._model)
        backing = found.backing[ranks(found.backing["call"]) < self._most]
        backers = grouped(_taken(neighbours, backing["hit"]), backing["call"], len(found.calls))
        matches = placed(profile_matches, found.profile_backing["call"], len(found.calls))
        return [
            labels.ids[calls["family"]].tolist(),
            labels.names[calls["family"]].tolist(),
            *(
                each.tolist()
                for each in (calls["start"] + 1, calls["end"], calls["confidence"], ~calls["exact"])
            ),
            _taken(backers, self._regions),
            _taken(matches, self._regions),
        ]

    def by_record(self, regions: Iterable) -> Iterator[list]:
        counts = np.bincount(self._found.calls["record"][self._regions], minlength=len(self._lengths))
        return map(list, map(islice, repeat(iter(regions)), counts.tolist()))

    def _of(self, hits: np.ndarray) -> Hits:
        return Hits(self._model, hits, self._found.blocks, self._lengths)


def _taken(items: list, places: np.ndarray) -> list[Any]:
    return np.fromiter(items, object, len(items))[places].tolist()
