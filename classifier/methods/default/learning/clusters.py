"""Clusters: proteins with the same families that align from end to end."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import lengths
from classifier.align.bands import align_relatives
from classifier.align.blosum import BLOSUM62
from classifier.align.bulk import align_all
from classifier.align.seeds import NO_SEED, SEED_BASE, masked, seed_keys
from classifier.align.targets import Targets
from classifier.compiled.jit import Given, kernel, writable
from classifier.core.sequences import Sequences

_PATTERN = "110111"
_IDENTITY = 0.27
_COVERAGE = 0.65
# For each round: the share of its seeds that a member has from its centre.
_SHARED_SEEDS = 0.002, 0.006, 0.015, 0.04
_CELLS_FOR_CHANCE = 25_000  # Unrelated proteins share a seed in about so many pairs of residues.


class _Seeded(NamedTuple):
    keys: np.ndarray  # The seed at each residue.
    starts: np.ndarray
    representative: np.ndarray


@writable
class _Chains(NamedTuple):
    newest: np.ndarray  # For each seed, its last link.
    links: np.ndarray  # A centre's turn, and the link before.
    counts: np.ndarray  # The seeds shared with each centre.
    turns: np.ndarray  # Of the centres so far.


def cluster(
    sequences: Sequences, representative: np.ndarray, last: np.ndarray, threads: int | None
) -> np.ndarray:
    """Each protein's centre. Those marked `last` are the centre only of each other.

    Seeds propose a centre and alignment checks it; proteins that fail go into the next round.
    """
    centre = np.arange(sequences.size)
    keys = seed_keys(masked(sequences), _PATTERN)
    # Proteins of the usual length come first, and so become the centres.
    size = np.log(sequences.lengths)
    usual = np.bincount(representative, size) / np.bincount(representative)
    waiting = np.lexsort((np.abs(size - usual[representative]), last, representative))
    for shared in _SHARED_SEEDS:
        chains = _Chains(
            np.full(SEED_BASE ** _PATTERN.count("1"), -1, np.int32),
            np.empty((len(keys), 2), np.int32),
            np.zeros(len(waiting), np.int32),
            np.zeros(len(waiting), np.int32),
        )
        _propose(_Seeded(keys, sequences.starts, representative), waiting, shared, chains, centre)
        members = waiting[centre[waiting] != waiting]
        targets = Targets.of_proteins(sequences, BLOSUM62)
        found = align_all(align_relatives, sequences, targets, members, centre[members], threads)
        longer = np.maximum(
            lengths(sequences, found.table["query"]), lengths(sequences, found.table["target"])
        )
        accepted = found.table["query"][
            (found.identity >= _IDENTITY) & (found.table["pairs"] >= _COVERAGE * longer)
        ]
        failed = np.setdiff1d(members, accepted)
        centre[failed] = failed
        waiting = waiting[np.isin(waiting, failed)]
    return centre


@kernel
def _propose(proteins: _Seeded, waiting: Given, shared: float, chains: _Chains, centre: np.ndarray) -> None:
    """In order, each protein joins the centre that shares most seeds with it, or becomes a centre."""
    (keys, starts, representative), (newest, links, counts, turns) = proteins, chains
    used = first_link = centres = 0
    for turn, protein in enumerate(waiting):
        if turn and representative[protein] != representative[waiting[turn - 1]]:
            first_link, centres = used, 0
        own = keys[starts[protein] : starts[protein + 1]]
        for key in own:
            link = newest[key] if key != NO_SEED else -1
            while link >= first_link:
                counts[links[link, 0]] += 1
                link = links[link, 1]
        best = 2 + shared * len(own)
        for other in turns[:centres]:
            if counts[other]:
                length = starts[waiting[other] + 1] - starts[waiting[other]]
                beyond_chance = counts[other] - length * len(own) / _CELLS_FOR_CHANCE
                if beyond_chance > best and _COVERAGE < length / len(own) < 1 / _COVERAGE:
                    best, centre[protein] = beyond_chance, waiting[other]
                counts[other] = 0
        if centre[protein] == protein:
            turns[centres], centres = turn, centres + 1
            for key in own:
                if key != NO_SEED and (newest[key] < first_link or links[newest[key], 0] != turn):
                    links[used, 0], links[used, 1], newest[key] = turn, newest[key], used
                    used += 1
