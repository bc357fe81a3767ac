"""Queries made from the reference, each with a part of the reference to hide from it."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from classifier.core.ragged import ranks
from classifier.core.sequences import AMINO_ACIDS
from classifier.core.threads import ordered_map
from classifier.model.proteins import Proteins

_MOST_PROTEINS = 25_000
_MOST_CLUSTERS = 3000
_SHARE = 0.15
_CLUSTER_FOLDS = 3
_FAMILY_FOLDS = 8
_STRANGERS = 5000
_DECOYS = 1200
_LONGEST = 3000
_TELLING = 25  # How much of a domain makes a fragment a member of its family.
_BATCH = 400

Finding = TypeVar("Finding")
View = TypeVar("View")
Kind = Literal["random", "distant", "stranger", "pieced", "decoy"]


class Partition(NamedTuple):
    starts: np.ndarray  # A cluster's proteins stand together, the centre first.

    @property
    def centres(self) -> np.ndarray:
        return self.starts[:-1]

    @property
    def of_protein(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.centres)), np.diff(self.starts))


class Trial(NamedTuple):
    kind: Kind
    hidden: np.ndarray
    sequences: list[str]
    families: list[frozenset[int]]  # The true ones.

    def part(self, which: slice) -> "Trial":
        return self._replace(sequences=self.sequences[which], families=self.families[which])


def run_trials(
    function: Callable[[View, Trial], Finding],
    hiding: Callable[[np.ndarray], View],
    trials: list[Trial],
    threads: int | None,
) -> Iterator[Finding]:
    """Call `function` on each batch of each trial, with the view of the reference that the batch may see."""
    batches = (
        (hiding(trial.hidden), trial.part(slice(start, start + _BATCH)))
        for trial in trials
        for start in range(0, len(trial.sequences), _BATCH)
    )
    return ordered_map(lambda batch: function(*batch), batches, threads)


def draw_proteins(count: int) -> np.ndarray:
    return _draw(count, _MOST_PROTEINS, seed=1)


def draw_clusters(count: int) -> np.ndarray:
    return _draw(count, _MOST_CLUSTERS, seed=2)


def _draw(count: int, most: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count) < min(most, _SHARE * count)


def make_trials(
    labelled: Proteins, clusters: Partition, lone: np.ndarray, held_clusters: np.ndarray
) -> Iterator[Trial]:
    """`lone` marks the proteins held out one by one, and `held_clusters` the clusters held out whole."""
    random, cluster_of = np.random.default_rng(3), clusters.of_protein
    text, domains = labelled.sequences.text, labelled.own_domains
    usable = labelled.sequences.lengths <= _LONGEST

    def trial(kind: Kind, hidden: np.ndarray, proteins: np.ndarray) -> Trial:
        proteins = random.permutation(proteins[usable[proteins]])
        families = [frozenset(domains(protein)["family"].tolist()) for protein in proteins]
        return Trial(kind, hidden, list(map(text, proteins)), families)

    def fragment(protein: int) -> tuple[str, frozenset[int]]:
        whole, own = text(protein), domains(protein)
        length = min(len(whole), max(40, int(len(whole) * random.uniform(0.2, 0.7))))
        start = random.integers(len(whole) - length + 1)
        inside = np.minimum(own["end"], start + length) - np.maximum(own["start"], start)
        return whole[start : start + length], frozenset(
            own["family"][inside >= np.minimum(_TELLING, (own["end"] - own["start"]) / 2)].tolist()
        )

    def pieced(hidden: np.ndarray, proteins: np.ndarray) -> Trial:
        """Fusions and fragments."""
        whole = trial("pieced", hidden, proteins).part(slice(len(proteins) // 8))
        cut = [fragment(protein) for protein in random.permutation(proteins)[: len(proteins) // 8]]
        sequences = [a + b for a, b in zip(whole.sequences[::2], whole.sequences[1::2], strict=False)]
        families = [a | b for a, b in zip(whole.families[::2], whole.families[1::2], strict=False)]
        return Trial("pieced", hidden, sequences + [s for s, _ in cut], families + [f for _, f in cut])

    yield trial("random", lone, np.flatnonzero(lone))
    yield pieced(lone, np.flatnonzero(lone))

    shuffled = np.lexsort((random.random(len(lone)), cluster_of))
    for fold in range(_CLUSTER_FOLDS):
        hidden = held_clusters[cluster_of] & (cluster_of % _CLUSTER_FOLDS == fold)
        proteins = shuffled[(ranks(cluster_of) < 2) & hidden]
        yield trial("distant", hidden, proteins)
        yield pieced(hidden, proteins[::2])

    # Half are drawn as proteins are, and half so that rare kinds of protein count as much as common ones.
    strangers = np.union1d(
        *(random.permutation(pool)[: _STRANGERS // 2] for pool in (len(lone), clusters.centres))
    )
    protein, domain = labelled.domains_of(np.arange(len(lone)))
    fold_of = (
        random.permutation(labelled.domains["family"].max() + 1)[labelled.domains["family"][domain]]
        % _FAMILY_FOLDS
    )
    for fold in range(_FAMILY_FOLDS):
        hidden = np.bincount(protein, fold_of == fold) > 0
        entirely = np.bincount(protein, fold_of != fold) == 0
        yield trial("stranger", hidden, strangers[entirely[strangers]])

    originals = trial("decoy", lone, random.permutation(strangers)[:_DECOYS]).sequences
    decoys = ["".join(random.permutation(list(sequence))) for sequence in originals]
    for number in range(len(originals) // 2):
        few, length = random.choice(list(AMINO_ACIDS), random.integers(2, 13)), random.integers(40, 600)
        simple = np.resize(few, length) if number % 2 else random.choice(few, length)
        decoys.append(
            "".join(np.where(random.random(length) < 0.2, random.choice(list(AMINO_ACIDS), length), simple))
        )
    yield Trial("decoy", np.zeros_like(lone), decoys, [frozenset()] * len(decoys))
