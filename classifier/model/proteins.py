"""The labelled proteins of a model."""

from typing import NamedTuple

import numpy as np

from classifier.core.checks import require, require_array, require_starts
from classifier.core.ragged import are_among, expand, offsets
from classifier.core.sequences import Sequences

DOMAIN = np.dtype(
    [
        *((name, "<i4") for name in ("family", "start", "end")),  # Half-open.
        ("exact", "?"),  # The range came with the reference. The others are inferred.
        ("tangled", "?"),  # It could not be told from another of its protein.
        ("doubted", "?"),  # The protein's relatives contradict the label.
    ]
)


class Proteins(NamedTuple):
    ids: Sequences
    sequences: Sequences
    annotations: Sequences  # A JSON object for each, or nothing.
    domains: np.ndarray  # DOMAIN, in order of protein.
    domain_starts: np.ndarray
    representative: np.ndarray  # int32. Proteins with the same families share one, and stand together.

    @property
    def size(self) -> int:
        return self.ids.size

    def domains_of(self, proteins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into `proteins`, and into `domains`."""
        return expand(self.domain_starts[proteins], self.domain_starts[proteins + 1])

    def own_domains(self, protein: int) -> np.ndarray:
        return self.domains[self.domain_starts[protein] : self.domain_starts[protein + 1]]

    def families_of(self, proteins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into `proteins`, and their families: each pair once, in order of family."""
        owner, domain = self.domains_of(proteins)
        keys = np.unique(self.domains["family"][domain].astype(np.int64) << 32 | owner)
        return keys & 0xFFFFFFFF, keys >> 32

    def has_family(self, proteins: np.ndarray, families: np.ndarray) -> np.ndarray:
        distinct, which = np.unique(proteins, return_inverse=True)
        owner, domain = self.domains_of(distinct)
        return are_among((which, families), (owner, self.domains["family"][domain]))

    def take(self, which: np.ndarray) -> "Proteins":
        return Proteins(
            self.ids.take(which),
            self.sequences.take(which),
            self.annotations.take(which),
            self.domains[self.domains_of(which)[1]],
            offsets(np.diff(self.domain_starts)[which]),
            self.representative[which],
        )

    def check(self, families: int) -> None:
        self.ids.check("ids", None, ord("!"))
        self.annotations.check("annotations", self.size, shortest=0)
        lengths = self.sequences.check("residues", self.size, ord("A"), ord("Z"))
        domains = require_array(self.domains, "domains", DOMAIN, None)
        room = np.repeat(lengths, require_starts(self.domain_starts, "domains", self.size, len(domains), 0))
        start, end, family = domains["start"], domains["end"], domains["family"]
        require(((start >= 0) & (start < end) & (end <= room)).all(), "domains")
        require(((family >= 0) & (family < families)).all(), "domains")
        representative = require_array(self.representative, "representatives", np.int32, self.size)
        require(np.isin(np.diff(representative, prepend=np.int32(-1)), (0, 1)).all(), "representatives")
        require(representative.min(initial=0) == 0, "representatives")
