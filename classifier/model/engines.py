"""The parts that each method searches with. They are declared here so that checking them needs no numba."""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.tables import Profiles
from classifier.core import layout
from classifier.core.checks import require, require_array, require_index, require_starts
from classifier.core.ragged import Index
from classifier.core.sequences import LETTERS, Sequences
from classifier.model.proteins import Proteins
from classifier.profiles.index import ProfileIndex

TRAITS = "weak_relatives", "usual_relatives", "relatives_aligned", "no_relatives", "kin"


class Embedding(NamedTuple):
    """A vector is the similarities to the representatives, times `projection`, less `offset`."""

    seeds: Index  # The proteins that have each seed.
    projection: np.ndarray
    offset: np.ndarray

    def check(self, proteins: Proteins) -> None:
        require_index(self.seeds, "protein seeds", None, proteins.size)
        representatives = int(proteins.representative.max(initial=-1)) + 1
        require_array(self.projection, "projection", np.float32, representatives, layout.DIMENSIONS)
        require_array(self.offset, "offset", np.float32, layout.DIMENSIONS)


class Clusters(NamedTuple):
    """Proteins with the same families that align from end to end, and a profile for each such set."""

    starts: np.ndarray  # A cluster's proteins stand together, the centre first.
    profiles: Profiles  # With a column for each residue of the centre.
    lookup: ProfileIndex
    traits: np.ndarray  # A column for each of TRAITS: what to expect of a true member.

    def check(self, proteins: Proteins) -> None:
        count = len(require_starts(self.starts, "clusters", None, proteins.size))
        require_array(self.traits, "traits", np.float64, count, len(TRAITS))
        self.profiles.check()
        lengths = self.profiles.centres.lengths
        require(np.array_equal(lengths, proteins.sequences.lengths[self.starts[:-1]]), "centres")
        self.lookup.check(lengths)


class Network(NamedTuple):
    """One hidden layer of rectifiers."""

    features: Sequences  # The name of each row of `hidden_weights`.
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray

    def check(self) -> None:
        self.features.check("features", None, ord("!"), ord("~"))
        units = require_array(self.hidden_weights, "network", np.float64, self.features.size, None).shape[1]
        require_array(self.hidden_biases, "network", np.float64, units)
        require_array(self.output_weights, "network", np.float64, units)


class DefaultEngine(NamedTuple):
    substitution: np.ndarray  # Stored, since loading it from Biopython would slow every start.
    embedding: Embedding
    clusters: Clusters
    network: Network

    @staticmethod
    def parameters() -> dict[str, Any]:
        """What the arrays mean. A model that was made with others is rebuilt."""
        return {
            "dimensions": layout.DIMENSIONS,
            "protein_seed": layout.PROTEIN_PATTERN,
            "profile_seed": layout.PROFILE_PATTERN,
            "seed_classes": " ".join(layout.SEED_CLASSES),
            "sketch_classes": " ".join(layout.SKETCH_CLASSES),
            "sketch_scores": list(layout.SKETCH_SCORES),
            "lanes": layout.LANES,
        }

    def check(self, proteins: Proteins, vectors: np.ndarray) -> None:
        _check_substitution(self.substitution)
        require_array(vectors, "vectors", np.int8, None, layout.DIMENSIONS)
        self.embedding.check(proteins)
        self.clusters.check(proteins)
        self.network.check()


class PaperEngine(NamedTuple):
    substitution: np.ndarray
    representatives: Sequences
    projection: np.ndarray
    offset: np.ndarray
    calibration: np.ndarray  # Rising distances, and the confidence at each.

    @staticmethod
    def parameters() -> dict[str, Any]:
        return {"similarity": "common", "n": 2}

    def check(self, proteins: Proteins, vectors: np.ndarray) -> None:
        _check_substitution(self.substitution)
        dimensions = require_array(vectors, "vectors", np.float32, None, None).shape[1]
        count = len(self.representatives.check("representatives", None, ord("A"), ord("Z")))
        require(
            (self.projection.shape, self.offset.shape) == ((count, dimensions), (dimensions,)), "projection"
        )
        require(require_array(self.calibration, "calibration", np.float64, 2, None).size, "calibration")


Engine = DefaultEngine | PaperEngine
ENGINES: dict[str, type[Engine]] = {"default": DefaultEngine, "paper": PaperEngine}


def _check_substitution(substitution: np.ndarray) -> None:
    require_array(substitution, "substitution", np.int8, LETTERS, LETTERS)
    require(substitution.max() <= layout.HIGHEST_SCORE, "substitution")
