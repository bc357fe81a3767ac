"""A table's rows, counted by sample."""

from functools import cached_property

import numpy as np

from ratvec_site.jobs.table.layout import NEAR_MISS, STATUSES
from ratvec_site.jobs.table.reading import Table


class BySample:
    """Each matrix has a column for each of `names`: the samples that have rows, in the order of input."""

    def __init__(self, table: Table) -> None:
        self._table, samples = table, table.facet("sample")
        self.names = list(samples.numbers)
        self.families = table.facet("family")
        self._sample = np.full(len(table), -1, np.int32)
        self._sample[samples.links["row"]] = samples.links["term"]

    @cached_property
    def statuses(self) -> dict[str, np.ndarray]:
        counts = self._count(self._table.keys["status"], self._sample, len(STATUSES))
        return dict(zip(STATUSES, counts, strict=True))

    @cached_property
    def proteins(self) -> np.ndarray:
        """A row for each of `families`."""
        return self._count(self.families.links["term"], self._sample_of_link, len(self.families))

    @cached_property
    def near_misses(self) -> np.ndarray:
        """Like `proteins`, for those that fell just short of the family, or whose twin has it."""
        contenders = self._table.facet("contender")
        links = contenders.links[contenders.links["confidence"] >= NEAR_MISS]
        family = np.array([self.families.numbers.get(id, -1) for id in contenders.numbers], int)
        twins = self._table.facet("twin").links
        rows, terms = np.append(links["row"], twins["row"]), np.append(family[links["term"]], twins["term"])
        rows, terms = np.divmod(
            np.unique((rows * np.int64(len(self.families)) + terms)[terms >= 0]), max(len(self.families), 1)
        )
        return self._count(terms, self._sample[rows], len(self.families))

    def family_count(self, sample: int) -> int:
        return len(np.unique(self.families.links["term"][self._sample_of_link == sample]))

    @cached_property
    def _sample_of_link(self) -> np.ndarray:
        return self._sample[self.families.links["row"]]

    def _count(self, rows: np.ndarray, samples: np.ndarray, height: int) -> np.ndarray:
        counts = np.zeros((height, len(self.names)), np.int32)
        known = (rows >= 0) & (samples >= 0)
        cells = rows[known].astype(np.int64) * len(self.names) + samples[known]
        np.add.at(counts.reshape(-1), cells, np.int32(1))
        return counts
