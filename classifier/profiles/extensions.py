"""The stretches of profiles that queries match without gaps.

The index files each profile column under the seeds that relatives are likely to have there. Each
hit is judged on a sketch of the profile, 32 columns at once; the few that pass are extended.

Hits fall anywhere in the sketches, and would each wait for the memory. So they are first sorted into bins
by column, and a bin is judged when it is full: its part of the sketches is then read once, for all of them.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.seeds import seed_keys, similar_seeds
from classifier.compiled import simd
from classifier.compiled.filing import bits_of, entry_at
from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.core.index import Index
from classifier.core.layout import LANES, PROFILE_PATTERN, SKETCH_CLASSES, SKETCH_SCORES
from classifier.core.sequences import Sequences, alphabet
from classifier.profiles.index import ProfileIndex, column_starts

MARGIN = 2 * LANES  # How far an extension runs to each side, and so the padding around each query.
HIGHEST = 2 * MARGIN * SKETCH_SCORES[-1]

_SHIFT = 2 * alphabet(SKETCH_CLASSES).astype(np.int8)
_GIVE_UP = 16  # An extension ends this far below its best score.
_USUAL_LENGTH, _EASING = 160, 6  # Each halving of a query eases the floor by so much, and the window by half.
_LINE = 16  # Columns in a cache line.
_BEFORE_SEED = 4  # A window starts at least this far before its seed.
_BIN_BITS, _BIN_SIZE = 16, 8008  # A bin's columns and hits. The odd size keeps bins apart in the cache.
_AHEAD = 128  # Hits whose sketches are on their way.
_COLUMN_BITS, _SCORE_BITS = 31, 10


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
    further: int = 0  # The score that all but the first few of them need.


class _Seeds(NamedTuple):
    """In order of key, so that the index is read from end to end."""

    keys: np.ndarray
    stamps: np.ndarray  # Packed as hits are: the key, the position and the query's easing.
    shifts: np.ndarray  # At each position, where its residue's class lies in a sketch.


@writable
class _Room(NamedTuple):
    bins: np.ndarray  # Packed hits, with their query's easing in place of a score.
    sizes: np.ndarray  # Of the bins.
    out: np.ndarray


def extensions(
    queries: Sequences, sketches: Sketches, index: Index, effort: Effort, guess: int
) -> np.ndarray:
    """Those that reach the floor, packed and in order. There is room for `guess` of them at first."""
    seeds, count = _seeds(queries, effort.substitutes), (len(sketches.columns) >> _BIN_BITS) + 1
    room = _Room(np.empty((count, _BIN_SIZE), np.int64), np.zeros(count, np.int64), np.empty(guess, np.int64))
    while (found := _extend_hits(seeds, sketches, index, effort, room)) > len(room.out):
        room = room._replace(out=np.empty(found, np.int64))
    room.out[:found].sort()
    return room.out[:found]


def _seeds(queries: Sequences, substitutes: int) -> _Seeds:
    keys = similar_seeds(seed_keys(queries, PROFILE_PATTERN), PROFILE_PATTERN, substitutes)
    shifts = np.full(len(queries.letters) + (queries.size + 1) * MARGIN, _SHIFT[0])
    seeds = np.empty(keys.size, np.int64)
    seeds = seeds[: _stamp(queries, keys, shifts, seeds)]
    seeds.sort()
    return _Seeds((seeds >> _COLUMN_BITS + _SCORE_BITS).astype(np.int32), seeds, shifts)


@kernel
def _stamp(queries: Sequences, keys: Given, shifts: np.ndarray, seeds: np.ndarray) -> int:
    count = 0
    for query in range(len(queries.starts) - 1):
        first, easing = queries.starts[query], easing_of(queries, query)
        for residue in range(first, queries.starts[query + 1]):
            position = origin_of(queries, query) + residue - first
            shifts[position] = _SHIFT[queries.letters[residue]]
            for key in keys[residue]:
                seeds[count] = (key << _COLUMN_BITS | position) << _SCORE_BITS | easing
                count += key >= 0
    return count


@helper
def origin_of(queries: Sequences, query: int) -> int:
    """The position of its first residue. Positions count through all queries and their padding."""
    return queries.starts[query] + (query + 1) * MARGIN


@helper
def easing_of(queries: Sequences, query: int) -> int:
    """A short query has fewer chance hits, and cannot score as much."""
    length = queries.starts[query + 1] - queries.starts[query]
    return int(_EASING * max(0.0, np.log2(_USUAL_LENGTH / (length + 1))))


@helper
def unpacked(hit: int) -> tuple[int, int, int]:
    """Its position, column and score."""
    column = hit >> _SCORE_BITS & (1 << _COLUMN_BITS) - 1
    return hit >> _COLUMN_BITS + _SCORE_BITS, column, hit & (1 << _SCORE_BITS) - 1


@kernel
def _extend_hits(seeds: _Seeds, sketches: Sketches, index: Index, effort: Effort, room: _Room) -> int:
    """Returns how many reach the floor, whether or not there is room for them."""
    (bins, sizes, _), bits, found = room, index.bits[0], 0
    for seed in range(len(seeds.keys)):
        _, position, easing = unpacked(seeds.stamps[seed])
        stamp, (bit, last) = position << _COLUMN_BITS + _SCORE_BITS | easing, bits_of(index, seeds.keys, seed)
        while bit < last:
            column, bit = entry_at(index.words, bit, bits), bit + bits
            number = np.uint64(column >> _BIN_BITS)
            size = sizes[number]
            bins[number, np.uint64(size)], sizes[number] = stamp | column << _SCORE_BITS, size + 1
            simd.prefetch(bins, np.int64(number) * bins.shape[1] + size + _LINE)
            if size + 1 == bins.shape[1]:
                found = _empty(np.int64(number), seeds.shifts, sketches, effort, room, found)
    for rest in range(len(sizes)):
        found = _empty(np.int64(rest), seeds.shifts, sketches, effort, room, found)
    return found


@helper
def _empty(
    number: int, shifts: np.ndarray, sketches: Sketches, effort: Effort, room: _Room, found: int
) -> int:
    """Judge a bin's hits, and add the good ones to those `found`."""
    columns, hits = sketches.columns, room.bins[number, : room.sizes[number]]
    room.sizes[number] = 0
    for hit in hits[: _promising(hits, columns, shifts, effort.window)]:
        position, column, easing = unpacked(hit)
        score = _extend(columns, column, shifts, position, 1) + _extend(columns, column, shifts, position, -1)
        if score >= max(effort.floor - easing, 1):
            if found < len(room.out):
                room.out[found] = hit - easing + score
            found += 1
    return found


@helper
def _promising(hits: np.ndarray, columns: np.ndarray, shifts: np.ndarray, window: int) -> int:
    """Keep the hits whose windows score enough, and count them."""
    kept, last = 0, len(hits) - 1
    for place in range(len(hits)):
        # A steady trickle of prefetches runs beside the work. Of a burst, the processor drops most.
        coming = unpacked(hits[np.uint64(min(place + _AHEAD, last))])[1] - _BEFORE_SEED
        simd.prefetch(columns, coming)
        simd.prefetch(columns, coming + _LINE)
        position, column, easing = unpacked(hits[place])
        left = (column - _BEFORE_SEED) & -_LINE  # Exactly two cache lines.
        if simd.total(_levels(columns, left, shifts, position + left - column)) >= window - (easing >> 1):
            simd.prefetch(columns, left - _LINE)
            simd.prefetch(columns, left + LANES)
            hits[np.uint64(kept)] = hits[place]
            kept += 1
    return kept


@helper
def _levels(columns: np.ndarray, column: int, shifts: np.ndarray, position: int) -> Any:
    sketch = simd.load(columns, column)
    return (sketch >> simd.widen(simd.load(shifts, position), sketch)) & simd.splat(3, sketch)


@helper
def _extend(columns: np.ndarray, column: int, shifts: np.ndarray, position: int, direction: int) -> int:
    """The best score of an ungapped extension, from a column onwards or from just before it backwards."""
    best = reached = 0
    for away in range(0, MARGIN, LANES):
        offset = away if direction > 0 else -away - LANES
        if reached < best - _GIVE_UP or not 0 <= column + offset <= len(columns) - LANES:
            break
        levels = simd.to_shorts(_levels(columns, column + offset, shifts, position + offset))
        scores = levels * simd.splat(3, levels) + simd.splat(SKETCH_SCORES[0], levels)
        outwards = scores if direction > 0 else simd.reverse(scores)
        best = max(best, reached + simd.largest(simd.running_total(outwards)))
        reached += simd.total(scores)
    return best
