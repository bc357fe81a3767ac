"""Shortlisting profiles for a query that has no close relative.

The index files each profile column under the seeds that relatives are likely to have there. Each
hit is judged on a sketch of the profile, 32 columns at once; the few that pass are extended.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.seeds import NO_SEED, seed_keys, similar_seeds
from classifier.align.tables import column_starts
from classifier.compiled import simd
from classifier.compiled.jit import helper, kernel, writable
from classifier.compiled.nearest import keep_best
from classifier.core.layout import LANES, PROFILE_PATTERN, SKETCH_CLASSES, SKETCH_SCORES
from classifier.core.ragged import Index, ranks
from classifier.core.sequences import Sequences, alphabet
from classifier.profiles.index import ProfileIndex

_SHIFT = 2 * alphabet(SKETCH_CLASSES).astype(np.int32)
_MARGIN = 2 * LANES  # How far an extension runs to each side, and so a query's padding.
_GIVE_UP = 16  # An extension ends this far below its best score.
_USUAL_LENGTH = 160  # Of a query. Each halving of that eases the window and the floor:
_WINDOW_EASING, _FLOOR_EASING = 3, 6
_NEAR_DIAGONALS = 40  # Two extensions this close are parts of one gapped alignment.
_PER_GROUP = 3  # Profiles of one representative on a shortlist,
_SPARE = 4  # which is first made this many times as long.
_LINE = 16  # Columns or entries in a cache line.
_BEFORE_SEED = 4  # A window starts at least this far before its seed.
_HITS = 2048  # Gathered at a time.
_AHEAD = 64  # Hits whose sketches are on their way.
_SEEDS_AHEAD = 16  # Seeds whose entries are.
_HIGHEST = 4 * _MARGIN * SKETCH_SCORES[-1]  # Two extensions, each to both sides.
_BEST, _DIAGONAL, _BONUS, _NEXT = range(4)


class Sketches(NamedTuple):
    columns: np.ndarray
    starts: np.ndarray  # Of each profile's padding.
    profile_at: np.ndarray  # Of every LANES-th column: padding keeps profiles that far apart.
    representative: np.ndarray
    hidden: np.ndarray


def sketches_of(
    index: ProfileIndex, centres: Sequences, representative: np.ndarray, hidden: np.ndarray
) -> Sketches:
    starts = column_starts(centres)
    profile_at = np.repeat(np.arange(centres.size, dtype=np.int32), np.diff(-(-starts // LANES)))
    return Sketches(index.sketches, starts, profile_at, representative, hidden)


class Effort(NamedTuple):
    """How hard to look."""

    substitutes: int  # For each residue of a seed, how many others are tried in its place.
    window: int  # The sum of sketch levels at which a hit is extended.
    floor: int  # The score that an extension needs.
    profiles: int  # How many are shortlisted.


class _Queries(NamedTuple):
    starts: np.ndarray
    keys: np.ndarray  # For each residue, the seeds to look up.
    shifts: np.ndarray  # For each residue, where its class lies in a sketch.


@writable
class _Room(NamedTuple):
    hit_columns: np.ndarray
    hit_positions: np.ndarray
    own: np.ndarray  # One query's shifts, padded.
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
    keys = similar_seeds(seed_keys(queries, PROFILE_PATTERN), PROFILE_PATTERN, effort.substitutes)
    shape, count = (queries.size, effort.profiles), len(sketches.hidden)
    found = Shortlist(np.full(shape, -1), np.zeros(shape, np.int64), np.zeros(shape))
    room = _Room(
        np.zeros(_HITS + _AHEAD, np.int64),
        np.zeros(_HITS, np.int64),
        np.zeros(queries.lengths.max(initial=0) + 2 * _MARGIN, np.int32),
        np.zeros((count, 4), np.int32),
        np.zeros(count, np.int64),
        np.full(_HIGHEST + 1, -1, np.int32),
    )
    _scan(_Queries(queries.starts, keys, _SHIFT.take(queries.letters)), sketches, index, effort, room, found)
    return found


def scan(queries: Sequences, sketches: Sketches, index: Index, effort: Effort) -> tuple[np.ndarray, ...]:
    """The query, profile and best diagonal of each shortlisted pair. `queries` are masked."""
    profiles, diagonals, _ = shortlist(
        queries, sketches, index, effort._replace(profiles=_SPARE * effort.profiles)
    )
    query, profile, diagonal = np.nonzero(profiles >= 0)[0], profiles[profiles >= 0], diagonals[profiles >= 0]
    # A large family must not crowd out its rivals.
    groups = query * (sketches.representative[-1] + 1) + sketches.representative[profile]
    order = np.argsort(groups, kind="stable")
    kept = np.sort(order[ranks(groups[order]) < _PER_GROUP])
    kept = kept[ranks(query[kept]) < effort.profiles]
    return query[kept], profile[kept], diagonal[kept]


@kernel
def _scan(
    queries: _Queries, sketches: Sketches, index: Index, effort: Effort, room: _Room, out: Shortlist
) -> None:
    """A profile scores its best extension, with a bonus for the best on another diagonal near that."""
    (query_starts, keys, shifts), columns = queries, sketches.columns
    hit_columns, hit_positions, own, seen, touched, _ = room
    for query in range(len(out.profiles)):
        first, stop = query_starts[query], query_starts[query + 1]
        for place in range(stop - first + 2 * _MARGIN):
            inside = _MARGIN <= place < stop - first + _MARGIN
            own[place] = shifts[first + place - _MARGIN] if inside else _SHIFT[0]
        # A short query has fewer chance hits, and cannot score as much.
        easing = max(0.0, np.log2(_USUAL_LENGTH / (stop - first + 1)))
        window = effort.window - int(_WINDOW_EASING * easing)
        floor = max(effort.floor - int(_FLOOR_EASING * easing), 1)
        found, cursor = 0, (0, 0, 0)
        while cursor[0] < stop - first:
            count, cursor = _gather(index, keys[first:stop], cursor, hit_columns, hit_positions)
            for hit in range(_promising(columns, room, count, window)):
                column, position = hit_columns[hit], hit_positions[hit]
                here = position + _MARGIN
                profile = np.int64(sketches.profile_at[column // LANES])
                before = column - sketches.starts[profile] - LANES
                score = _extend(columns, column, own, here, 1, sketches.starts[profile + 1] - column)
                score += _extend(columns, column, own, here, -1, before)
                if score < floor or sketches.hidden[profile]:
                    continue
                state = seen[profile]
                if state[_BEST] == 0:
                    touched[found] = profile
                    found += 1
                elif 0 < abs(before - position - state[_DIAGONAL]) <= _NEAR_DIAGONALS:
                    state[_BONUS] = max(state[_BONUS], min(score, state[_BEST]) - floor // 2)
                if score > state[_BEST]:
                    state[_BEST], state[_DIAGONAL] = score, before - position
        _rank(room, found, out.profiles[query], out.scores[query])
        for place, profile in enumerate(out.profiles[query]):
            out.diagonals[query, place] = seen[profile, _DIAGONAL]


@helper
def _promising(columns: np.ndarray, room: _Room, count: int, window: int) -> int:
    """Keep the hits whose windows score enough, and count them. No branch here depends on a hit."""
    hit_columns, hit_positions, own, kept = room.hit_columns, room.hit_positions, room.own, 0
    three = simd.splat(3, simd.load(own, 0))
    for hit in range(count):
        # A steady trickle of prefetches runs beside the work, where bursts would stall it.
        coming = (hit_columns[np.uint64(hit + _AHEAD)] - _BEFORE_SEED) & -_LINE
        simd.prefetch(columns, coming)
        simd.prefetch(columns, coming + _LINE)
        column, position = hit_columns[hit], hit_positions[hit]
        left = (column - _BEFORE_SEED) & -_LINE  # Exactly two cache lines.
        levels = (simd.load(columns, left) >> simd.load(own, position + _MARGIN + left - column)) & three
        hit_columns[np.uint64(kept)], hit_positions[np.uint64(kept)] = column, position
        kept += simd.total(levels) >= window
    for column in hit_columns[:kept]:
        simd.prefetch(columns, column - LANES)
        simd.prefetch(columns, column - _LINE)
        simd.prefetch(columns, column + LANES - 1)
    return kept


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


@helper
def _gather(index: Index, keys: Any, cursor: Any, columns: Any, positions: Any) -> Any:
    """List a query's next hits. `cursor` is a position, a variant of its seed, and that one's hits done."""
    (starts, entries), (position, variant, done) = index, cursor
    flat, count = keys.reshape(-1), 0
    while position < len(keys):
        seed = position * keys.shape[1] + variant
        # Each step of a look-up misses the cache, so later seeds are on their way.
        simd.prefetch(starts, flat[min(seed + 2 * _SEEDS_AHEAD, len(flat) - 1)])
        coming = starts[max(flat[min(seed + _SEEDS_AHEAD, len(flat) - 1)], 0)]
        simd.prefetch(entries, coming)
        simd.prefetch(entries, coming + _LINE)
        if flat[seed] != NO_SEED:
            own = entries[starts[flat[seed]] + done : starts[flat[seed] + 1]]
            size = min(len(own), _HITS - count)
            for hit in range(size):
                columns[np.uint64(count + hit)], positions[np.uint64(count + hit)] = own[hit], position
            count += size
            if size < len(own):
                return count, (position, variant, done + size)
        variant, done = variant + 1, 0
        if variant == keys.shape[1]:
            position, variant = position + 1, 0
    return count, (position, 0, 0)


@helper
def _extend(columns: Any, column: int, own: Any, here: int, direction: int, room: int) -> int:
    """The best score of an ungapped extension, from a column onwards or from just before it backwards."""
    best = reached = 0
    for away in range(0, min(room, _MARGIN), LANES):
        offset = away if direction > 0 else -away - LANES
        sketch = simd.load(columns, column + offset)
        three = simd.splat(3, sketch)
        levels = (sketch >> simd.load(own, here + offset)) & three
        scores = levels * three + simd.splat(SKETCH_SCORES[0], sketch)
        outwards = scores if direction > 0 else simd.reverse(scores)
        best = max(best, reached + simd.largest(simd.running_total(outwards)))
        reached += simd.total(scores)
        if reached < best - _GIVE_UP:
            break
    return best
