"""A reference as arrays."""

from typing import NamedTuple

import numpy as np

from classifier.model import FAMILY
from classifier.proteins import Family, Reference
from classifier.search.sequences import Sequences, expand, offsets
from classifier.store import Arrays


class Labelled(NamedTuple):
    ids: list[str]
    sequences: Sequences
    group: np.ndarray  # Proteins with the same set of families share a number, and stand together.
    domain_starts: np.ndarray
    domains: np.ndarray  # Half-open ranges; the whole protein until more is known.

    def take(self, which: np.ndarray) -> "Labelled":
        first, last = self.domain_starts[which], self.domain_starts[which + 1]
        return Labelled(
            [self.ids[protein] for protein in which.tolist()],
            self.sequences.take(which),
            self.group[which],
            offsets(last - first),
            self.domains[expand(first, last)[1]],
        )

    def arrays(self) -> Arrays:
        """What every model stores of its reference."""
        ids = [name.encode() for name in self.ids]
        protein, domain = self.domains_of(np.arange(len(ids)))
        memberships = np.unique(self.domains[domain, FAMILY].astype(np.int64) * len(ids) + protein)
        return {
            "ids": np.frombuffer(b"".join(ids), np.uint8),
            "id_starts": offsets(list(map(len, ids))),
            "residues": self.sequences.letters,
            "starts": self.sequences.starts,
            "group": self.group,
            "group_starts": offsets(np.bincount(self.group)),
            "domains": self.domains,
            "domain_starts": self.domain_starts,
            "family_sizes": np.bincount(memberships // len(ids)),
        }

    def domains_of(self, proteins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into `proteins`, and into `domains`."""
        return expand(self.domain_starts[proteins], self.domain_starts[proteins + 1])


def arrange(reference: Reference) -> tuple[Labelled, list[Family]]:
    """In an order that does not depend on the order of the input."""
    proteins = sorted(reference.proteins, key=lambda p: (sorted(p.families), p.sequence, p.id))
    names = sorted({label.family for protein in proteins for label in protein.labels})
    numbers = {name: number for number, name in enumerate(names)}
    groups: dict[frozenset[str], int] = {}
    domains = [
        (numbers[family], max(start - 1, 0), end or len(protein.sequence), end > 0, False)
        for protein in proteins
        for family, start, end in protein.labels
    ]
    labelled = Labelled(
        [protein.id for protein in proteins],
        Sequences.of([protein.sequence for protein in proteins]),
        np.array([groups.setdefault(frozenset(p.families), len(groups)) for p in proteins], np.int32),
        offsets([len(protein.labels) for protein in proteins]),
        np.array(domains, np.int32),
    )
    return labelled, [reference.families.get(name, Family(name)) for name in names]
