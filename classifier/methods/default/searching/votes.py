"""One pass over the seed index gives both a shortlist and the embedding.

A representative is all the proteins with one set of families: a weighted automaton whose best path
counts. A sequence's similarity to it is the most seeds that it shares with any one member.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.seeds import Buckets, seed_buckets
from classifier.compiled.filing import bits_of, entry_at
from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.compiled.nearest import keep_best
from classifier.compiled.simd import prefetch
from classifier.core.index import Index
from classifier.core.sequences import Sequences

SHORTLIST = 16

_SATURATION = 8.0  # More shared seeds say no more about the family.
_CLASS_CHANCE = 0.139  # A high estimate of how often two unrelated residues are of one class.
_HIGHEST_COUNT = np.iinfo(np.uint16).max


class Voters(NamedTuple):
    pattern: str
    seeds: Index  # Of protein numbers.
    proteins: np.ndarray  # VOTER
    hidden: np.ndarray


class _Roll(NamedTuple):
    seeds: Index
    proteins: np.ndarray
    hidden: np.ndarray
    chance: float  # Of one seed's matching at one place.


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
    seeds = seed_buckets(queries, voters.pattern, len(voters.seeds.starts) - 1)
    chance = _CLASS_CHANCE ** voters.pattern.count("1")
    _vote(seeds, _Roll(voters.seeds, voters.proteins, voters.hidden, chance), projection, tally, votes)
    return votes


@helper
def similarity(votes: Any) -> Any:
    """A polynomial kernel, from 0 for one shared seed to 1."""
    return (np.minimum(votes - 1, _SATURATION) / _SATURATION) ** 2


@kernel
def _vote(queries: Buckets, voters: _Roll, projection: Given, tally: _Tally, votes: Votes) -> None:
    index, bits, (counts, voted, best) = voters.seeds, voters.seeds.bits[0], tally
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
            bit, last = bits_of(index, queries.keys, seed)
            while bit < last:
                entry, bit = np.uint64(entry_at(index.words, bit, bits)), bit + bits
                count = min(max(counts[entry], zero) + 1, _HIGHEST_COUNT)
                counts[entry], voted[np.uint64(found)] = count, entry
                found += count == zero + 2
        chance = voters.chance * (stop - first)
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
