"""The parts that each method searches with. They are declared here so that checking them needs no numba."""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.targets import Profiles
from classifier.core import layout
from classifier.core.checks import require, require_array, require_starts
from classifier.core.index import Index
from classifier.core.sequences import LETTERS, Sequences
from classifier.model.proteins import Proteins
from classifier.profiles.index import ProfileIndex
from classifier.profiles.library import Library

TRAITS = (
    "weak_relatives",
    "usual_relatives",
    "relatives_aligned",
    "no_relatives",
    "kin",
    "members",
    "lowest_identity",
)

VOTER = np.dtype([("length", "<i4"), ("representative", "<i4"), ("leader", "<i4"), ("lacks", "<f4")])
"""What the vote reads of a protein. A near copy has a leader, not -1, and lacks a share of its seeds."""


class Twins(NamedTuple):
    """To find the protein that a query is identical to."""

    fingerprints: np.ndarray  # Sorted.
    proteins: np.ndarray

    def check(self, proteins: Proteins) -> None:
        require_array(self.fingerprints, "twins", np.uint64, proteins.size)
        numbers = require_array(self.proteins, "twins", np.int32, proteins.size)
        require(((numbers >= 0) & (numbers < proteins.size)).all(), "twins")


class Embedding(NamedTuple):
    """A vector is the similarities to the representatives, times `projection`, less `offset`."""

    pattern: Sequences  # One text: the shape of a seed.
    seeds: Index  # The proteins that have each seed, without the copies whose leader has it.
    voters: np.ndarray
    projection: np.ndarray
    offset: np.ndarray

    def check(self, proteins: Proteins) -> None:
        require(self.pattern.texts() in ([each] for each in layout.PROTEIN_PATTERNS), "protein seeds")
        self.seeds.check("protein seeds", None, np.ones(proteins.size, bool))
        voters = require_array(self.voters, "voters", VOTER, proteins.size)
        require(np.array_equal(voters["representative"], proteins.representative), "voters")
        require(voters["leader"].max() < proteins.size and (np.abs(voters["lacks"]) <= 1).all(), "voters")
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

    @classmethod
    def blank(cls) -> "Network":
        """It leaves the rule of thumb as it is."""
        return cls(Sequences.of([]), np.zeros((0, 0)), np.zeros(0), np.zeros(0))

    def check(self) -> None:
        self.features.check("features", None, ord("!"), ord("~"))
        units = require_array(self.hidden_weights, "network", np.float64, self.features.size, None).shape[1]
        require_array(self.hidden_biases, "network", np.float64, units)
        require_array(self.output_weights, "network", np.float64, units)


class Confidence(NamedTuple):
    family: Network
    wider: Network  # For parents and clans.
    plain_threshold: np.ndarray  # One number: the confidence that a plain best hit needs.
    reach: np.ndarray  # One number: the identity below which a protein is no member; 0 if homology is enough.

    def check(self) -> None:
        self.family.check()
        self.wider.check()
        require_array(self.plain_threshold, "threshold", np.float64, 1)
        require_array(self.reach, "reach", np.float64, 1)


class Shelf(NamedTuple):
    """What each profile of a library is to the model."""

    families: np.ndarray
    projection: np.ndarray  # Its row of the projection matrix.

    def check(self, profiles: int, families: int) -> None:
        numbers = require_array(self.families, "profiles' families", np.int32, profiles)
        require(numbers.min() >= 0 and numbers.max() < families, "profiles' families")
        require_array(self.projection, "profiles' projection", np.float32, profiles, layout.DIMENSIONS)


class Arbiter(NamedTuple):
    """Between a library and the neighbours."""

    shelf: Shelf
    centres: np.ndarray  # Two proteins of each profile's family, or -1.
    network: Network

    def check(self, proteins: Proteins) -> None:
        centres = require_array(self.centres, "profiles' proteins", np.int32, len(self.shelf.families), 2)
        require(centres.min() >= -1 and centres.max() < proteins.size, "profiles' proteins")
        self.network.check()


class LibraryEngine(NamedTuple):
    shelf: Shelf

    @staticmethod
    def parameters() -> dict[str, Any]:
        return DefaultEngine.parameters()

    def check(self, proteins: Proteins, vectors: np.ndarray) -> None:
        require(not proteins.size, "proteins")


class DefaultEngine(NamedTuple):
    substitution: np.ndarray  # Stored, since loading it from Biopython would slow every start.
    twins: Twins
    embedding: Embedding
    clusters: Clusters
    confidence: Confidence
    arbiter: Arbiter | None

    @property
    def shelf(self) -> Shelf | None:
        return self.arbiter.shelf if self.arbiter else None

    @staticmethod
    def parameters() -> dict[str, Any]:
        """What the arrays mean. A model that was made with others is rebuilt."""
        return {
            "dimensions": layout.DIMENSIONS,
            "protein_seeds": " ".join(layout.PROTEIN_PATTERNS),
            "profile_scores": list(layout.PROFILE_SCORES),
            "profile_seed": layout.PROFILE_PATTERN,
            "seed_classes": " ".join(layout.SEED_CLASSES),
            "sketch_classes": " ".join(layout.SKETCH_CLASSES),
            "sketch_scores": list(layout.SKETCH_SCORES),
            "voters": " ".join(VOTER.names or ()),
            "traits": " ".join(TRAITS),
            "lanes": layout.LANES,
            **Library.parameters(),
        }

    def check(self, proteins: Proteins, vectors: np.ndarray) -> None:
        require(proteins.size, "proteins")
        _check_substitution(self.substitution)
        require_array(vectors, "vectors", np.int8, None, layout.DIMENSIONS)
        self.embedding.check(proteins)
        self.clusters.check(proteins)
        self.twins.check(proteins)
        self.confidence.check()
        if self.arbiter:
            self.arbiter.check(proteins)


class PaperEngine(NamedTuple):
    substitution: np.ndarray
    representatives: Sequences
    projection: np.ndarray
    offset: np.ndarray
    calibration: np.ndarray  # Rising distances, and the confidence at each.

    @property
    def shelf(self) -> None:
        return None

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


Engine = DefaultEngine | PaperEngine | LibraryEngine
ENGINES: dict[str, type[Engine]] = {"default": DefaultEngine, "paper": PaperEngine, "library": LibraryEngine}


def _check_substitution(substitution: np.ndarray) -> None:
    require_array(substitution, "substitution", np.int8, LETTERS, LETTERS)
    require(substitution.max() <= layout.HIGHEST_SCORE, "substitution")
