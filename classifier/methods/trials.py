"""Queries made from the reference, each with a part of the reference to hide from it.

Every draw follows from a protein's own sequence, so that a slightly larger reference has nearly the same
trials, and learns nearly the same.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar
from zlib import crc32

import numpy as np

from classifier.align.fingerprints import fingerprints, lots
from classifier.core.ragged import firsts
from classifier.core.references import Family
from classifier.core.sequences import AMINO_ACIDS
from classifier.core.threads import ordered_map
from classifier.model.proteins import Proteins

FOLDS = 6  # One of them is held out at a time.

_MOST_PROTEINS = 24_000  # Held out at a time.
_MOST_CLUSTERS = 3000
_CLUSTER_FOLDS = 3
_FAMILY_FOLDS = 8
_STRANGERS = 5000
_ARTEFACTS = 1200  # Of each kind.
_PIECED_SHARE = 1 / 8  # Of the held-out proteins, for each of fusions and fragments.
_LONGEST = 3000
_TELLING = 25  # How much of a domain makes a fragment a member of its family.
_BATCH = 400
# What a lot is drawn for.
_FOLD, _CLUSTER, _MEMBER, _STRANGER, _ARTEFACT, _PIECED, _KEPT_BACK, _SPARE = range(8)

Finding = TypeVar("Finding")
View = TypeVar("View")
Kind = Literal["random", "spared", "distant", "stranger", "pieced", "artefact"]


class Partition(NamedTuple):
    starts: np.ndarray  # A cluster's proteins stand together, the centre first.

    @property
    def centres(self) -> np.ndarray:
        return self.starts[:-1]

    @property
    def of_protein(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.centres)), np.diff(self.starts))


class Query(NamedTuple):
    sequence: str
    families: frozenset[int]  # The true ones.
    lot: float  # Shared by all queries that are made from one protein.


class Trial(NamedTuple):
    kind: Kind
    hidden: np.ndarray
    visible: frozenset[int]  # The families that are left.
    queries: list[Query]
    sensitive: bool = False

    def part(self, low: float, high: float) -> "Trial":
        return self._replace(queries=[query for query in self.queries if low <= query.lot < high])


def run_trials(
    function: Callable[[View, Trial], Finding],
    hiding: Callable[[np.ndarray], View],
    trials: Iterable[Trial],
    threads: int | None,
) -> Iterator[Finding]:
    """Call `function` on each batch of each trial, with the view of the reference that the batch may see."""
    batches = (
        (view, trial._replace(queries=trial.queries[start : start + _BATCH]))
        for trial in trials
        for view in [hiding(trial.hidden)]
        for start in range(0, len(trial.queries), _BATCH)
    )
    return ordered_map(lambda batch: function(*batch), batches, threads)


def draw_proteins(prints: np.ndarray, fold: int) -> np.ndarray:
    return _draw(lots(prints, _FOLD), fold, _MOST_PROTEINS)


def draw_spares(prints: np.ndarray, representative: np.ndarray, drawn: np.ndarray, fold: int) -> np.ndarray:
    """One member of each class that can spare one, and has none `drawn`.

    A held-out member sees its class one short. Were other classes whole, a network would learn that the
    largest of them, in a reference of small classes, are met only by strangers.
    """
    sizes, order = np.bincount(representative), np.lexsort((lots(prints, _SPARE), representative))
    wanting = (sizes > 1) & (np.bincount(representative, drawn) == 0)
    spares = np.zeros(len(prints), bool)
    spares[order[(sizes.cumsum() - sizes + fold % sizes)[wanting]]] = True
    return spares


def draw_clusters(prints: np.ndarray, fold: int) -> np.ndarray:
    """By their centres' fingerprints."""
    return _draw(lots(prints, _CLUSTER), fold, _MOST_CLUSTERS)


def _draw(drawn: np.ndarray, fold: int, most: int) -> np.ndarray:
    return (drawn >= fold / FOLDS) & (drawn < fold / FOLDS + min(1 / FOLDS, most / max(len(drawn), 1)))


class Examiner:
    """Sets the trials for one arrangement of a reference."""

    def __init__(self, proteins: Proteins) -> None:
        self._proteins, self._prints = proteins, fingerprints(proteins.sequences)
        self._usable, self._lots = proteins.sequences.lengths <= _LONGEST, lots(self._prints, _KEPT_BACK)
        self._owners = proteins.domains_of(np.arange(proteins.size))[0]

    def at_random(self, drawn: np.ndarray, hidden: np.ndarray) -> Iterator[Trial]:
        """`hidden` has the spares as well."""
        yield self._trial("random", hidden, map(self._whole, self._some(drawn)))
        yield self._trial("spared", hidden, map(self._whole, self._some(hidden & ~drawn)))
        yield self._pieced(hidden, drawn)

    def distant(self, clusters: Partition, held_out: np.ndarray) -> Iterator[Trial]:
        """Two members of each cluster that is `held_out`, without the rest of it."""
        cluster_of = clusters.of_protein
        chosen = np.zeros(self._proteins.size, bool)
        chosen[firsts(cluster_of, lots(self._prints, _MEMBER), count=2)] = True
        folds = self._prints[clusters.centres] % np.uint64(_CLUSTER_FOLDS)
        for fold in range(_CLUSTER_FOLDS):
            hidden = (held_out & (folds == fold))[cluster_of]
            yield self._trial("distant", hidden, map(self._whole, self._some(chosen & hidden)))
            yield self._pieced(hidden, chosen & hidden & (lots(self._prints, _MEMBER) < 0.5))

    def strangers(self, clusters: Partition, families: list[Family], absent: np.ndarray) -> Iterator[Trial]:
        """Half are drawn as proteins are, and half so that rare kinds of protein count as much as others."""
        drawn = lots(self._prints, _STRANGER)
        chosen = drawn * len(drawn) < _STRANGERS / 2
        chosen[clusters.centres] |= drawn[clusters.centres] * len(clusters.centres) < _STRANGERS / 2
        folds = np.array([crc32(family.id.encode()) % _FAMILY_FOLDS for family in families] + [0])
        fold_of = folds[self._proteins.domains["family"]]
        for fold in range(_FAMILY_FOLDS):
            hidden, elsewhere = (
                np.bincount(self._owners, marks, len(drawn)) > 0
                for marks in (fold_of == fold, fold_of != fold)
            )
            yield self._trial(
                "stranger", hidden | absent, map(self._whole, self._some(chosen & hidden & ~elsewhere))
            )

    def reversals(self) -> Trial:
        """Searched hard, since a small reference gives too few chance matches to learn them otherwise."""
        wholes = (self._whole(protein) for protein in self._some(self._drawn_for_artefacts()))
        queries = [Query(whole.sequence[::-1], frozenset(), whole.lot) for whole in wholes]
        return self._trial("artefact", np.zeros(self._proteins.size, bool), queries)._replace(sensitive=True)

    def _drawn_for_artefacts(self) -> np.ndarray:
        return lots(self._prints, _ARTEFACT) * self._proteins.size < _ARTEFACTS

    def artefacts(self) -> Trial:
        """What a search of the whole reference must not be fooled by, and short exact pieces of it."""
        queries = []
        for protein in self._some(self._drawn_for_artefacts()):
            whole, random = self._whole(protein), self._random(protein)
            shuffled = "".join(random.permutation(list(whole.sequence)))
            queries += [
                Query(shuffled, frozenset(), whole.lot),
                self._fragment(protein, int(random.integers(25, 70))),
            ]
            if random.random() < 0.5:
                queries.append(Query(_simple(random), frozenset(), whole.lot))
            elif len(shuffled) > 150:  # Only an end in common, as with a tag or a signal peptide.
                shared = random.integers(15, 45)
                tagged = (
                    whole.sequence[:shared] + shuffled if shared % 2 else shuffled + whole.sequence[-shared:]
                )
                queries.append(Query(tagged, frozenset(), whole.lot))
        return self._trial("artefact", np.zeros(self._proteins.size, bool), queries)

    def _trial(self, kind: Kind, hidden: np.ndarray, queries: Iterable[Query]) -> Trial:
        visible = np.flatnonzero(np.bincount(self._proteins.domains["family"][~hidden[self._owners]]))
        return Trial(kind, hidden, frozenset(visible.tolist()), list(queries))

    def _some(self, marks: np.ndarray) -> list[int]:
        return np.flatnonzero(marks & self._usable).tolist()

    def _random(self, protein: int) -> np.random.Generator:
        return np.random.default_rng(self._prints[protein])

    def _whole(self, protein: int) -> Query:
        families = frozenset(self._proteins.own_domains(protein)["family"].tolist())
        return Query(self._proteins.sequences.text(protein), families, self._lots[protein])

    def _fragment(self, protein: int, length: int) -> Query:
        whole, own = self._whole(protein), self._proteins.own_domains(protein)
        start = self._random(protein).integers(max(len(whole.sequence) - length, 0) + 1)
        inside = np.minimum(own["end"], start + length) - np.maximum(own["start"], start)
        families = own["family"][inside >= np.minimum(_TELLING, (own["end"] - own["start"]) / 2)]
        if own["tangled"].any():  # Nobody knows which of its families a part has.
            return whole
        return Query(whole.sequence[start : start + length], frozenset(families.tolist()), whole.lot)

    def _pieced(self, hidden: np.ndarray, marks: np.ndarray) -> Trial:
        """Fragments, fusions and tandem copies."""
        drawn = lots(self._prints, _PIECED) / _PIECED_SHARE
        queries = [
            self._fragment(
                protein, max(40, int(len(self._whole(protein).sequence) * (0.2 + drawn[protein] / 2)))
            )
            for protein in self._some(marks & (drawn < 1))
        ]
        # Each is joined to the next by lot, so that a new protein changes one pair only.
        joined = sorted(self._some(marks & (drawn >= 1) & (drawn < 2)), key=drawn.__getitem__)
        for protein, following in pairwise(joined):
            one, other = self._whole(protein), self._whole(following)
            if (kind := self._prints[protein] % np.uint64(4)) < 2:
                queries.append(Query(one.sequence + other.sequence, one.families | other.families, one.lot))
            elif kind == 2 and len(one.sequence) < _LONGEST // 6:
                queries.append(one._replace(sequence=one.sequence * self._random(protein).integers(2, 7)))
        return self._trial("pieced", hidden, queries)


def _simple(random: np.random.Generator) -> str:
    """A run of few letters, or a short repeat, with a fifth of its residues changed."""
    few, length = random.choice(list(AMINO_ACIDS), random.integers(2, 13)), random.integers(40, 600)
    simple = np.resize(few, length) if length % 2 else random.choice(few, length)
    return "".join(np.where(random.random(length) < 0.2, random.choice(list(AMINO_ACIDS), length), simple))
