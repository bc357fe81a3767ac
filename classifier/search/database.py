"""A model's arrays, arranged for the search."""

from functools import cached_property

import numpy as np

from classifier.layout import LANES
from classifier.model import FAMILY
from classifier.search.profiles import Profiles, column_starts
from classifier.search.scan import Sketches
from classifier.search.seeds import Index
from classifier.search.sequences import Sequences, expand
from classifier.search.votes import Voters
from classifier.store import Arrays


class Database:
    """`hidden` marks proteins that the search must not see, to test a model on its own reference."""

    def __init__(self, arrays: Arrays, hidden: np.ndarray | None = None) -> None:
        self.arrays = arrays
        self.proteins = Sequences(arrays["residues"], arrays["starts"])
        self.hidden = np.zeros(self.proteins.size, bool) if hidden is None else hidden
        self.domains = arrays["domains"]
        self.family_count = len(arrays["family_sizes"])

    def index(self, name: str) -> Index:
        return Index(self.arrays[f"{name}_starts"], self.arrays[f"{name}_entries"])

    def domains_of(self, proteins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into `proteins`, and into `domains`."""
        starts = self.arrays["domain_starts"]
        return expand(starts[proteins], starts[proteins + 1])

    def has_family(self, proteins: np.ndarray, families: np.ndarray) -> np.ndarray:
        owner, domain = self.domains_of(proteins)
        return np.bincount(owner, self.domains[domain, FAMILY] == families[owner], len(proteins)) > 0

    def cluster_of(self, proteins: np.ndarray) -> np.ndarray:
        """-1 stays -1."""
        return np.searchsorted(self.centres, proteins, side="right") - 1

    def members(self, kind: str, numbers: np.ndarray) -> np.ndarray:
        """The (start, stop) of the proteins in each "group" or "cluster"; empty for -1."""
        starts = self.arrays[f"{kind}_starts"]
        return np.stack([starts[numbers], starts[numbers + 1]], axis=-1) * (numbers >= 0)[..., None]

    @cached_property
    def voters(self) -> Voters:
        return Voters(self.index("seed"), self.proteins.starts, self.arrays["group"], self.hidden)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.arrays["cluster_starts"][:-1]

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(
            self.arrays["scores"], Sequences(self.arrays["centres"], self.arrays["centre_starts"])
        )

    @cached_property
    def sketches(self) -> Sketches:
        starts = column_starts(self.profiles.centres)
        profile_at = (
            np.searchsorted(starts, np.arange(0, starts[-1], LANES), side="right").astype(np.int32) - 1
        )
        group, hidden = self.arrays["group"][self.centres], self.hidden[self.centres]
        return Sketches(self.arrays["sketches"], starts, profile_at, group, hidden)
