"""Shortlisting profiles for a query that has no close relative."""

from typing import NamedTuple

import numpy as np

from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.compiled.nearest import keep_best
from classifier.core.index import Index
from classifier.core.layout import LANES, PROFILE_PATTERN
from classifier.core.ragged import firsts, ranks, runs
from classifier.core.sequences import Sequences
from classifier.profiles.extensions import (
    HIGHEST,
    MARGIN,
    Effort,
    Sketches,
    easing_of,
    extensions,
    origin_of,
    unpacked,
)

_NEAR_DIAGONALS = 40  # Two extensions this close are parts of one gapped alignment.
_PER_GROUP = 4  # Profiles of one representative on a shortlist,
_SPARE = 4  # which is first made this many times as long.
_HITS, _POSITIONS = 1 << 24, 1 << 20  # At a time. A packed hit has 22 bits for its position.
_PASSING = 0.25  # A generous guess at the share of hits that reach the floor.
_ALWAYS = 2  # Profiles that need only the floor.
_BEST, _DIAGONAL, _BONUS, _NEXT = range(4)


@writable
class _Room(NamedTuple):
    seen: np.ndarray  # For each profile: _BEST, _DIAGONAL, _BONUS, and the _NEXT in its chain.
    touched: np.ndarray  # The profiles that reached the floor.
    chains: np.ndarray  # For each score, a profile that has it, or -1.


@writable
class Shortlist(NamedTuple):
    """A row for each query, best first; a profile of -1 where there are fewer."""

    profiles: np.ndarray
    diagonals: np.ndarray  # Column minus position.
    scores: np.ndarray


def shortlist(queries: Sequences, sketches: Sketches, index: Index, effort: Effort) -> Shortlist:
    """`queries` are masked."""
    shape, count = (queries.size, effort.profiles), len(sketches.hidden)
    found = Shortlist(np.full(shape, -1), np.zeros(shape, np.int64), np.zeros(shape))
    room = _Room(
        np.zeros((count, 4), np.int32), np.zeros(count, np.int64), np.full(2 * HIGHEST + 1, -1, np.int32)
    )
    per_residue = index.starts[-1] / len(index.starts) * (1 + effort.substitutes * PROFILE_PATTERN.count("1"))
    for start, stop in runs(queries.lengths + MARGIN, int(min(_HITS / (per_residue + 1), _POSITIONS))):
        own = queries.run(start, stop)
        hits = extensions(own, sketches, index, effort, int(_PASSING * per_residue * len(own.letters)))
        _gather(own, hits, sketches, effort.floor, room, Shortlist(*(rows[start:stop] for rows in found)))
    return found


def scan(queries: Sequences, sketches: Sketches, index: Index, effort: Effort) -> tuple[np.ndarray, ...]:
    """The query, profile and best diagonal of each shortlisted pair. `queries` are masked."""
    profiles, diagonals, scores = shortlist(
        queries, sketches, index, effort._replace(profiles=_SPARE * effort.profiles)
    )
    query, profile, diagonal = np.nonzero(profiles >= 0)[0], profiles[profiles >= 0], diagonals[profiles >= 0]
    # A large family must not crowd out its rivals.
    groups = query * (sketches.representative[-1] + 1) + sketches.representative[profile]
    kept = np.sort(firsts(groups, count=_PER_GROUP))
    rank = ranks(query[kept])
    kept = kept[
        (rank < effort.profiles) & ((rank < _ALWAYS) | (scores[profiles >= 0][kept] >= effort.further))
    ]
    return query[kept], profile[kept], diagonal[kept]


@kernel
def _gather(
    queries: Sequences, hits: Given, sketches: Sketches, floor: int, room: _Room, out: Shortlist
) -> None:
    """A profile scores its best extension, with a bonus for the best on another diagonal near that."""
    (seen, touched, _), place = room, 0
    for query in range(len(out.profiles)):
        origin, found = origin_of(queries, query), 0
        allowance = max(floor - easing_of(queries, query), 1) // 2
        while place < len(hits):
            position, column, score = unpacked(hits[place])
            if position >= origin_of(queries, query + 1):
                break
            profile, place = sketches.profile_at[column // LANES], place + 1
            if sketches.hidden[profile]:
                continue
            state, diagonal = seen[profile], column - sketches.starts[profile] - LANES - (position - origin)
            if state[_BEST] == 0:
                touched[found] = profile
                found += 1
            elif 0 < abs(diagonal - state[_DIAGONAL]) <= _NEAR_DIAGONALS:
                state[_BONUS] = max(state[_BONUS], min(score, state[_BEST]) - allowance)
            if score > state[_BEST]:
                state[_BEST], state[_DIAGONAL] = score, diagonal
        _rank(room, found, out.profiles[query], out.scores[query])
        for rank, profile in enumerate(out.profiles[query]):
            out.diagonals[query, rank] = seen[profile, _DIAGONAL]


@helper
def _rank(room: _Room, found: int, profiles: np.ndarray, scores: np.ndarray) -> None:
    """List the best of the profiles that were touched, by way of a chain for each score, and forget all."""
    seen, chains, highest, listed = room.seen, room.chains, 0, 0
    for profile in room.touched[:found]:
        state = seen[profile]
        score = state[_BEST] + state[_BONUS]
        state[_BEST], state[_BONUS], state[_NEXT], chains[score] = 0, 0, chains[score], profile
        highest = max(highest, score)
    for score in range(highest, 0, -1):
        profile, chains[score] = np.int64(chains[score]), -1
        full = listed >= len(profiles)
        while profile >= 0 and not full:
            listed += 1
            keep_best(profiles[:listed], scores[:listed], profile, np.float64(score))
            profile = np.int64(seen[profile, _NEXT])
