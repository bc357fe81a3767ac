"""A model's parts, arranged for the search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classifier.align.fingerprints import fingerprints
from classifier.align.targets import Targets
from classifier.core.ragged import offsets
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.votes import Voters
from classifier.methods.hierarchy import Hierarchy
from classifier.model.engines import Clusters, Embedding, Twins
from classifier.model.proteins import Proteins
from classifier.profiles.extensions import Sketches, sketches_of

_MOST_COMPARED = 2000  # Vectors of one class. They tell families apart, and more would be much the same.


@dataclass(frozen=True, eq=False)
class Database:
    hierarchy: Hierarchy
    proteins: Proteins  # With outsiders.
    vectors: np.ndarray
    substitution: np.ndarray
    twins: Twins
    embedding: Embedding
    clusters: Clusters
    hiding: np.ndarray | None = None  # Marks proteins that the search must not see.

    @cached_property
    def hidden(self) -> np.ndarray:
        return np.zeros(self.proteins.size, bool) if self.hiding is None else self.hiding

    def twins_of(self, queries: Sequences) -> np.ndarray:
        """The protein that each query is identical to, or -1."""
        prints, twins = fingerprints(queries), np.full(queries.size, -1)
        place = np.searchsorted(self.twins.fingerprints, prints)
        likely = np.flatnonzero(place < np.searchsorted(self.twins.fingerprints, prints, side="right"))
        proteins = self.twins.proteins[place[likely]]
        pairs = zip(queries.texts(likely), self.proteins.sequences.texts(proteins), strict=True)
        same = np.array([ours == theirs for ours, theirs in pairs], bool) & ~self.hidden[proteins]
        twins[likely[same]] = proteins[same]
        return twins

    def belong(self, proteins: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return self.hierarchy.belong(self.proteins, proteins, classes)

    def cluster_of(self, proteins: np.ndarray) -> np.ndarray:
        """-1 stays -1."""
        return np.searchsorted(self.centres, proteins, side="right") - 1

    def in_clusters(self, numbers: np.ndarray) -> np.ndarray:
        """The (start, stop) of the proteins whose vectors stand for each; empty for -1."""
        return _ranges(self.clusters.starts, numbers)

    def in_representatives(self, numbers: np.ndarray) -> np.ndarray:
        return _ranges(self._representative_starts, numbers)

    @cached_property
    def voters(self) -> Voters:
        return Voters(
            self.embedding.pattern.text(0), self.embedding.seeds, self.embedding.voters, self.hidden
        )

    @cached_property
    def protein_targets(self) -> Targets:
        return Targets.of_proteins(self.proteins.sequences, self.substitution)

    @cached_property
    def profile_targets(self) -> Targets:
        return Targets.of_profiles(self.clusters.profiles)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.clusters.starts[:-1]

    @cached_property
    def sketches(self) -> Sketches:
        theirs, hidden = self.proteins.representative[self.centres], self.hidden[self.centres]
        return sketches_of(self.clusters.lookup, self.clusters.profiles.centres, theirs, hidden)

    @cached_property
    def _representative_starts(self) -> np.ndarray:
        return offsets(np.bincount(self.proteins.representative))


def _ranges(starts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    stops = np.minimum(starts[numbers + 1], starts[numbers] + _MOST_COMPARED)
    return np.stack([starts[numbers], stops], axis=-1) * (numbers >= 0)[..., None]
