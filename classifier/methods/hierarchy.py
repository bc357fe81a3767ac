"""Which wider classes a family belongs to: its parents, and last its clan."""

from typing import NamedTuple

import numpy as np

from classifier.core.ragged import are_among, expand, offsets
from classifier.core.references import Family
from classifier.model.proteins import DOMAIN, Proteins


class Hierarchy(NamedTuple):
    """Classes are numbered: the families, then `outsider` for the known non-members, then the clans."""

    outsider: int
    starts: np.ndarray
    wider: np.ndarray  # Of each family, the narrowest first.

    @classmethod
    def of(cls, families: list[Family]) -> "Hierarchy":
        numbers = {family.id: number for number, family in enumerate(families)}
        clans: dict[str, int] = {}
        chains = []
        for family in families:
            chain, parent = [], numbers.get(family.parent)
            while parent is not None and parent not in chain:
                chain.append(parent)
                parent = numbers.get(families[parent].parent)
            if family.clan:
                chain.append(clans.setdefault(family.clan, len(families) + 1 + len(clans)))
            chains.append(chain)
        wider = np.array([number for chain in chains for number in chain], np.int64)
        return cls(len(families), offsets([*map(len, chains), 0]), wider)

    def above(self, families: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into `families`, and their wider classes."""
        owner, place = expand(self.starts[families], self.starts[families + 1])
        return owner, self.wider[place]

    def within(self, families: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Whether each family is that class, or lies under it."""
        owner, wider = self.above(families)
        return (families == classes) | (np.bincount(owner, wider == classes[owner], len(families)) > 0)

    def belong(self, proteins: Proteins, which: np.ndarray, classes: np.ndarray) -> np.ndarray:
        distinct, which = np.unique(which, return_inverse=True)
        owner, domain = proteins.domains_of(distinct)
        families = proteins.domains["family"][domain]
        below, wider = self.above(families)
        return are_among((which, classes), (np.append(owner, owner[below]), np.append(families, wider)))

    def closure(self, families: frozenset[int]) -> frozenset[int]:
        """They and all their wider classes."""
        return families.union(
            *(self.wider[self.starts[each] : self.starts[each + 1]].tolist() for each in families)
        )


def with_outsiders(proteins: Proteins, outsider: int) -> Proteins:
    """To the search, the known non-members are one more family, which competes but is never assigned."""
    counts = np.diff(proteins.domain_starts)
    if not len(bare := np.flatnonzero(counts == 0)):
        return proteins
    added = np.zeros(len(bare), DOMAIN)
    added["family"], added["end"] = outsider, proteins.sequences.lengths[bare]
    domains = np.insert(proteins.domains, proteins.domain_starts[bare], added)
    return proteins._replace(domains=domains, domain_starts=offsets(np.maximum(counts, 1)))


def without_outsiders(proteins: Proteins, outsider: int) -> Proteins:
    real = proteins.domains["family"] != outsider
    return proteins._replace(
        domains=proteins.domains[real], domain_starts=offsets(real)[proteins.domain_starts]
    )
