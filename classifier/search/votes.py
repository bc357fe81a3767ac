"""One pass over the seed index gives both a shortlist and the embedding.

A representative is all the proteins with one set of families: a weighted automaton whose best path
counts. A sequence's similarity to it is the most seeds that it shares with any one member.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.jit import helper, kernel
from classifier.model import VECTOR_LENGTH
from classifier.neighbours import keep_best
from classifier.search.seeds import Buckets, Index, seed_buckets
from classifier.search.sequences import Sequences
from classifier.simd import prefetch

SHORTLIST = 16

_SATURATION = 8.0  # More shared seeds say no more about the family.
_CHANCE_PER_RESIDUE = 1e-6  # A high estimate of one seed's chance matches with a protein.
_AHEAD = 16
_HIGHEST_COUNT = np.iinfo(np.uint16).max


class Voters(NamedTuple):
    seeds: Index  # Of protein numbers.
    starts: np.ndarray  # Of the proteins' residues.
    group: np.ndarray  # Each protein's representative.
    hidden: np.ndarray


class Votes(NamedTuple):
    """Best first; -1 where there are fewer."""

    proteins: np.ndarray
    counts: np.ndarray
    groups: np.ndarray
    group_counts: np.ndarray
    rows: np.ndarray  # Similarities to the representatives, times the projection matrix.


def vote(queries: Sequences, voters: Voters, projection: np.ndarray, near_groups: int = 3) -> Votes:
    """`queries` are masked. `projection` has a row for each representative."""
    size, proteins, groups = queries.size, len(voters.group), len(projection)
    votes = Votes(
        np.full((size, SHORTLIST), -1),
        np.zeros((size, SHORTLIST)),
        np.full((size, near_groups), -1),
        np.zeros((size, near_groups)),
        np.zeros((size, projection.shape[1]), np.float32),
    )
    _vote(
        seed_buckets(queries, len(voters.seeds.starts) - 1),
        voters,
        (projection,),
        np.zeros(proteins, np.uint16),
        np.zeros(proteins + 1, np.uint32),
        np.zeros(groups),
        *votes,
    )
    return votes


def unit_vectors(rows: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Centred, of one length, and in whole numbers, so that distances are exact."""
    centred = rows - offset
    length = np.sqrt(np.cumsum(centred * centred, axis=1)[:, -1:])  # Unlike `sum`, always in one order.
    return np.rint(centred * (VECTOR_LENGTH / np.maximum(length, 1e-20))).astype(np.int8)


@helper
def similarity(votes: Any) -> Any:
    """A polynomial kernel, from 0 for one shared seed to 1."""
    return (np.minimum(votes - 1, _SATURATION) / _SATURATION) ** 2


@kernel
def _vote(
    queries: Buckets,
    voters: Voters,
    inputs: Any,
    counts: Any,
    voted: Any,
    best_in_group: Any,
    proteins: Any,
    protein_scores: Any,
    groups: Any,
    group_scores: Any,
    rows: Any,
) -> None:
    (projection,), (starts, entries), keys = inputs, voters.seeds, queries.keys
    # A count stands above `zero`, which rises past all counts after each query: cheaper than clearing them.
    zero = 0
    for query in range(len(rows)):
        first, stop = queries.starts[query], queries.starts[query + 1]
        if zero + stop - first + 2 >= _HIGHEST_COUNT:
            zero = 0
            for protein in range(len(counts)):
                counts[protein] = 0
        found, most = 0, 1
        for seed in range(first, stop):
            prefetch(starts, keys[min(seed + 2 * _AHEAD, len(keys) - 1)])
            key = keys[min(seed + _AHEAD, len(keys) - 1)]
            for line in range(np.int64(starts[key]) & -16, starts[key + 1], 16):
                prefetch(entries, line)
            for protein in entries[starts[keys[seed]] : starts[keys[seed] + 1]]:
                count = min(max(counts[protein], zero) + 1, _HIGHEST_COUNT)
                counts[protein], voted[np.uint64(found)] = count, protein
                found += count == zero + 2
        chance = _CHANCE_PER_RESIDUE * (stop - first)
        for protein in voted[:found]:
            prefetch(voters.starts, protein)
            prefetch(voters.group, protein)
        for protein in voted[:found]:
            count = counts[protein] - zero
            most = max(most, count)
            if not voters.hidden[protein]:
                score = count - chance * (voters.starts[protein + 1] - voters.starts[protein])
                if score >= protein_scores[query, -1]:
                    keep_best(proteins[query], protein_scores[query], np.int64(protein), score)
                best_in_group[voters.group[protein]] = max(best_in_group[voters.group[protein]], score)
        row = rows[query]
        for protein in voted[:found]:
            group = np.int64(voters.group[protein])
            score, best_in_group[group] = best_in_group[group], 0
            if score > 1:
                keep_best(groups[query], group_scores[query], group, score)
                weight, direction = np.float32(similarity(score)), projection[group]
                for axis in range(len(row)):
                    row[axis] += weight * direction[axis]
        zero += most
