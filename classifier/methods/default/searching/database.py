"""A model's parts, arranged for the search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classifier.core.ragged import offsets
from classifier.core.references import Family
from classifier.methods.default.searching.votes import Voters
from classifier.model.engines import Clusters, Embedding
from classifier.model.proteins import Proteins
from classifier.profiles.scan import Sketches, sketches_of


@dataclass(frozen=True, eq=False)
class Database:
    families: list[Family]
    proteins: Proteins
    vectors: np.ndarray
    substitution: np.ndarray
    embedding: Embedding
    clusters: Clusters
    hiding: np.ndarray | None = None  # Marks proteins that the search must not see.

    @cached_property
    def hidden(self) -> np.ndarray:
        return np.zeros(self.proteins.size, bool) if self.hiding is None else self.hiding

    def cluster_of(self, proteins: np.ndarray) -> np.ndarray:
        """-1 stays -1."""
        return np.searchsorted(self.centres, proteins, side="right") - 1

    def in_clusters(self, numbers: np.ndarray) -> np.ndarray:
        """The (start, stop) of each one's proteins; empty for -1."""
        return _ranges(self.clusters.starts, numbers)

    def in_representatives(self, numbers: np.ndarray) -> np.ndarray:
        return _ranges(self._representative_starts, numbers)

    @cached_property
    def voters(self) -> Voters:
        return Voters.of(self.proteins, self.embedding.seeds, self.hidden)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.clusters.starts[:-1]

    @cached_property
    def sketches(self) -> Sketches:
        clusters, centres = self.clusters, self.centres
        return sketches_of(
            clusters.lookup,
            clusters.profiles.centres,
            self.proteins.representative[centres],
            self.hidden[centres],
        )

    @cached_property
    def _representative_starts(self) -> np.ndarray:
        return offsets(np.bincount(self.proteins.representative))


def _ranges(starts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return np.stack([starts[numbers], starts[numbers + 1]], axis=-1) * (numbers >= 0)[..., None]
