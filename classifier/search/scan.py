"""Shortlisting profiles for a query that has no close relative.

The index files each profile column under the seeds that relatives are likely to have there. Each
hit is judged on a sketch of the profile, 32 columns at once; the few that pass are extended.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier import simd
from classifier.jit import kernel
from classifier.layout import LANES
from classifier.neighbours import keep_best
from classifier.search.seeds import NO_SEED, Index, seed_keys
from classifier.search.sequences import Sequences, alphabet

SKETCH_CLASSES = ("A", "C", "D", "E", "FY", "G", "H", "IV", "KR", "LM", "N", "P", "Q", "ST", "W")
SKETCH_SCORES = np.array([-4, -1, 1, 5])
"""A column's sketch has two bits for each class: which of these scores it comes nearest to."""

_SHIFT = 2 * alphabet(SKETCH_CLASSES).astype(np.uint32)
_MARGIN = 2 * LANES
_REACH = 48
_NEAR_DIAGONALS = 40
_PER_GROUP = 3


class Sketches(NamedTuple):
    columns: np.ndarray
    starts: np.ndarray  # Of each profile's padding.
    profile_at: np.ndarray  # Of every LANES-th column: padding keeps profiles that far apart.
    group: np.ndarray
    hidden: np.ndarray


class Effort(NamedTuple):
    """How hard to look."""

    pattern: str
    window: int  # The sum of sketch levels at which a hit is extended.
    floor: int  # The score that an extension needs.
    profiles: int  # How many are aligned.


class Shortlist(NamedTuple):
    query: np.ndarray
    profile: np.ndarray
    diagonal: np.ndarray
    score: np.ndarray


def scan(queries: Sequences, sketches: Sketches, index: Index, effort: Effort) -> Shortlist:
    """`queries` are masked."""
    count = len(sketches.group)
    shifts = _SHIFT.take(queries.letters)
    padded = np.zeros(queries.lengths.max(initial=0) + 2 * _MARGIN, np.uint32)
    profiles, scores = (
        np.full((queries.size, 4 * effort.profiles), -1),
        np.zeros((queries.size, 4 * effort.profiles)),
    )
    diagonals = np.zeros_like(profiles)
    inputs = queries.starts, seed_keys(queries, effort.pattern), shifts, effort.window, effort.floor
    _scan(
        inputs,
        sketches,
        index,
        padded,
        np.zeros((count, 4), np.int32),
        np.zeros(count, np.int64),
        profiles,
        scores,
        diagonals,
    )
    # A large family must not crowd out its rivals.
    groups = sketches.group[profiles]
    earlier = np.tril(groups[:, :, None] == groups[:, None, :], -1).sum(axis=2)
    wanted = (profiles >= 0) & (earlier < _PER_GROUP)
    wanted &= wanted.cumsum(axis=1) <= effort.profiles
    return Shortlist(np.nonzero(wanted)[0], profiles[wanted], diagonals[wanted], scores[wanted])


@kernel
def _scan(
    inputs: Any,
    sketches: Sketches,
    index: Index,
    own: Any,
    seen: Any,
    touched: Any,
    profiles: Any,
    scores: Any,
    diagonals: Any,
) -> None:
    """`seen` has for each profile its best score and that one's diagonal, and then the best from another one near."""
    query_starts, keys, shifts, window, floor = inputs
    (starts, entries), columns = index, sketches.columns
    three = simd.splat(3, simd.load(own, 0))
    for query in range(len(profiles)):
        first, stop = query_starts[query], query_starts[query + 1]
        for place in range(stop - first + 2 * _MARGIN):
            inside = _MARGIN <= place < stop - first + _MARGIN
            own[place] = shifts[first + place - _MARGIN] if inside else _SHIFT[0]
        found = 0
        for position in range(first, stop):
            simd.prefetch(starts, keys[min(position + 8, stop - 1)])
            coming = starts[max(keys[min(position + 4, stop - 1)], 0)]
            for line in range(4):
                simd.prefetch(entries, coming + 16 * line)
            key = keys[min(position + 1, stop - 1)]
            if key != NO_SEED:
                for column in entries[starts[key] : starts[key + 1]]:
                    simd.prefetch(columns, (column - 4) & -16)
                    simd.prefetch(columns, ((column - 4) & -16) + 16)
            if keys[position] == NO_SEED:
                continue
            here = position - first + _MARGIN
            for column in entries[starts[keys[position]] : starts[keys[position] + 1]]:
                left = (column - 4) & -16  # Exactly two cache lines.
                levels = (simd.load(columns, left) >> simd.load(own, here + left - column)) & three
                if simd.total(levels) < window:
                    continue
                profile = np.int64(sketches.profile_at[column // LANES])
                diagonal = column - sketches.starts[profile] - LANES - (position - first)
                state = seen[profile]
                if sketches.hidden[profile]:
                    continue
                score = 0
                for step, reach in (
                    (1, sketches.starts[profile + 1] - column - 1),
                    (-1, column - sketches.starts[profile] - LANES),
                ):
                    running = best = 0
                    for away in range(step < 0, min(reach, _REACH) + 1):
                        running += SKETCH_SCORES[
                            (columns[column + step * away] >> own[here + step * away]) & 3
                        ]
                        best = max(best, running)
                    score += best
                if score < floor:
                    continue
                if state[0] == 0:
                    touched[found] = profile
                    found += 1
                elif 0 < abs(diagonal - state[1]) <= _NEAR_DIAGONALS:
                    state[2] = max(state[2], min(score, state[0]) - floor // 2)
                if score > state[0]:
                    state[0], state[1] = score, diagonal
        for profile in touched[:found]:
            keep_best(
                profiles[query], scores[query], profile, np.float64(seen[profile, 0] + seen[profile, 2])
            )
            seen[profile, 0] = seen[profile, 2] = 0
        for place in range(profiles.shape[1]):
            diagonals[query, place] = seen[profiles[query, place], 1]
