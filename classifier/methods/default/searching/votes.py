"""One pass over the seed index gives both a shortlist and the embedding.

A representative is all the proteins with one set of families: a weighted automaton whose best path
counts. A sequence's similarity to it is the most seeds that it shares with any one member.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.seeds import Buckets, seed_buckets
from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.compiled.nearest import keep_best
from classifier.compiled.simd import prefetch
from classifier.core.ragged import Index
from classifier.core.sequences import Sequences

SHORTLIST = 16

_SATURATION = 8.0  # More shared seeds say no more about the family.
_CHANCE_PER_RESIDUE = 1e-6  # A high estimate of one seed's chance matches with a protein.
_AHEAD = 16  # Seeds whose lists are on their way from memory.
_LINE = 16  # Entries in a cache line.
_HIGHEST_COUNT = np.iinfo(np.uint16).max


class Voters(NamedTuple):
    seeds: Index  # Of protein numbers.
    proteins: np.ndarray  # VOTER
    hidden: np.ndarray


@writable
class _Tally(NamedTuple):
    counts: np.ndarray  # Each protein's shared seeds.
    voted: np.ndarray  # The proteins that have two or more.
    best: np.ndarray  # Each representative's highest score.


@writable
class Votes(NamedTuple):
    """Best first; -1 where there are fewer."""

    proteins: np.ndarray
    counts: np.ndarray
    representatives: np.ndarray
    representative_counts: np.ndarray
    rows: np.ndarray  # Similarities to the representatives, times the projection matrix.


def vote(queries: Sequences, voters: Voters, projection: np.ndarray, representatives: int = 3) -> Votes:
    """`queries` are masked. `projection` has a row for each representative."""
    size, proteins = queries.size, len(voters.proteins)
    votes = Votes(
        np.full((size, SHORTLIST), -1),
        np.zeros((size, SHORTLIST)),
        np.full((size, representatives), -1),
        np.zeros((size, representatives)),
        np.zeros((size, projection.shape[1]), np.float32),
    )
    tally = _Tally(
        np.zeros(proteins, np.uint16), np.zeros(proteins + 1, np.uint32), np.zeros(len(projection))
    )
    _vote(seed_buckets(queries, len(voters.seeds.starts) - 1), voters, projection, tally, votes)
    return votes


@helper
def similarity(votes: Any) -> Any:
    """A polynomial kernel, from 0 for one shared seed to 1."""
    return (np.minimum(votes - 1, _SATURATION) / _SATURATION) ** 2


@kernel
def _vote(queries: Buckets, voters: Voters, projection: Given, tally: _Tally, votes: Votes) -> None:
    (starts, entries), keys, (counts, voted, best) = voters.seeds, queries.keys, tally
    proteins, protein_scores, representatives, representative_scores, rows = votes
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
            for line in range(np.int64(starts[key]) & -_LINE, starts[key + 1], _LINE):
                prefetch(entries, line)
            for protein in entries[starts[keys[seed]] : starts[keys[seed] + 1]]:
                count = min(max(counts[protein], zero) + 1, _HIGHEST_COUNT)
                counts[protein], voted[np.uint64(found)] = count, protein
                found += count == zero + 2
        chance = _CHANCE_PER_RESIDUE * (stop - first)
        for protein in voted[:found]:
            prefetch(voters.proteins, protein)
        for protein in voted[:found]:
            voter, count = voters.proteins[protein], counts[protein] - zero
            most = max(most, count)
            if not voters.hidden[protein]:
                score = count - chance * voter.length
                if voter.leader >= 0:
                    # Where the two differ, the query has the leader's seeds or the copy's, as often as
                    # it has the leader's elsewhere.
                    inherited = max(counts[voter.leader] - zero, 0)
                    score += inherited - max((inherited + count) * voter.lacks - count, 0)
                if score >= protein_scores[query, -1]:
                    keep_best(proteins[query], protein_scores[query], np.int64(protein), score)
                best[voter.representative] = max(best[voter.representative], score)
        row = rows[query]
        for protein in voted[:found]:
            theirs = np.int64(voters.proteins[protein].representative)
            score, best[theirs] = best[theirs], 0
            if score > 1:
                keep_best(representatives[query], representative_scores[query], theirs, score)
                weight, direction = np.float32(similarity(score)), projection[theirs]
                for axis in range(len(row)):
                    row[axis] += weight * direction[axis]
        zero += most
