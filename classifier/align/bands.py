"""Aligning two proteins only where they can match: on the diagonals that score well without gaps.

Every diagonal is scored, in bytes, at a tenth of what the same cells cost with gaps.
"""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments, align, lengths
from classifier.align.scoring import fetch, letters_of, room_for_table, row_of, unfold
from classifier.align.targets import Targets
from classifier.compiled import simd
from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.core.layout import LANES, WIDE_LANES
from classifier.core.sequences import CODE, Sequences

_ZERO = -128  # Scores count up from the lowest byte, so that saturation keeps them from falling below it.
_STRIDE, _LASTING = 64, 16  # A byte is soon full, so a diagonal also gains for every so many rows at its top.
# Another diagonal joins the band if it scores so much, and more for its distance: chance has more tries
# further away, and beside a strong alignment a weak and distant one adds nothing.
_JOINING, _PER_LOG_DISTANCE, _PER_DISTANCE_AND_PEAK = 20, 4.5, 0.0006
_TELLING, _STRONG = 45, 100  # A best diagonal below the first could be chance, and all are aligned.
_MARGINS = 36, 5  # Diagonals on each side, at the least: below the second, and from there on.
_LOOSE_END, _MOST_EXCESS = 16, 4  # Of residues in one protein, and of differences over matches in a stretch.
_MOST_CELLS = 4_000_000  # On each side. Repeats would otherwise make giants fill the whole matrix,
_LEAST_REACH = 256  # but they may go so many diagonals from their best.


@writable
class _Room(NamedTuple):
    table: np.ndarray
    rows: np.ndarray  # Where each residue of the query has its row in the table.
    scores: np.ndarray  # Of each diagonal, from the one that starts in the last row.


def align_relatives(
    queries: Sequences, targets: Targets, query: np.ndarray, target: np.ndarray
) -> Alignments:
    rows, columns = lengths(queries, query), lengths(targets.centres, target)
    room = _Room(
        room_for_table(columns.max(initial=0)),
        np.empty(rows.max(initial=0), np.int64),
        np.empty((rows + columns).max(initial=0) + WIDE_LANES, np.int16),
    )
    bands = np.zeros((2, len(query)), np.int64)
    _find_bands(queries, targets, np.array([query, target], np.int64), room, bands)
    return align(queries, targets, query, target, (bands[0], bands[1]))


@kernel
def _find_bands(queries: Sequences, targets: Targets, pairs: Given, room: _Room, out: np.ndarray) -> None:
    query, target = pairs[0], pairs[1]
    for pair in range(len(query)):
        fetch(targets, target[min(pair + 1, len(query) - 1)])
        letters, theirs = letters_of(queries, query[pair]), letters_of(targets.centres, target[pair])
        excess = len(theirs) - len(letters)
        if _in_step(letters, theirs, 0):
            out[0, pair] = out[1, pair] = 0
        elif excess and _in_step(letters, theirs, excess):
            out[0, pair] = out[1, pair] = excess
        else:
            out[0, pair], out[1, pair] = _band(letters, unfold(targets, target[pair], room.table), room)


@helper
def _band(letters: np.ndarray, columns: int, room: _Room) -> tuple[int, int]:
    """Its first and last diagonal. It is of whole vectors, with what is to spare on both sides."""
    rows, peak = len(letters), _score_diagonals(letters, columns, room)
    scores, reach = room.scores[: rows + columns - 1], max(_MOST_CELLS // min(rows, columns), _LEAST_REACH)
    low, high = max(peak - reach, 0), min(peak + reach, len(scores) - 1)
    if scores[peak] >= _TELLING:
        low, high = _edge(scores, peak, low, -1), _edge(scores, peak, high, 1)
    lanes = ((high - low + 2 * _MARGINS[int(scores[peak] >= _STRONG)]) // LANES + 1) * LANES
    first = (low + high + 1 - lanes) // 2 - (rows - 1)
    return first, first + lanes - 1


@helper
def _in_step(one: np.ndarray, other: np.ndarray, diagonal: int) -> bool:
    """Whether two proteins of about one length differ nowhere on a diagonal by enough for a gap to pay."""
    if abs(len(one) - len(other)) > _LOOSE_END:
        return False
    one, other = one[max(-diagonal, 0) :], other[max(diagonal, 0) :]
    length, excess = min(len(one), len(other)), 0
    for place in range(length):
        excess = max(excess + 2 * (one[place] != other[place]) - 1, 0)
        if excess > _MOST_EXCESS:
            return False
    return length > 2 * _LOOSE_END


@helper
def _score_diagonals(letters: np.ndarray, columns: int, room: _Room) -> int:
    """Each one's best stretch. Returns the best diagonal."""
    (table, origins, scores), rows = room, len(letters)
    for row in range(rows):
        origins[row] = row_of(CODE[letters[row]], columns) + row
    zero = simd.splat(_ZERO, simd.load_wide(table, 0))
    none = simd.splat(0, simd.load_wide(scores, 0))
    top = peak = 0
    for low in range(1 - rows, columns, WIDE_LANES):
        first, stop = max(1 - low - WIDE_LANES, 0), min(rows, columns - low)
        now = best = zero
        gains = simd.splat(-_ZERO, none)
        for start in range(first, stop, _STRIDE):
            for row in range(start, min(start + _STRIDE, stop)):
                now = simd.saturating_add(now, simd.load_wide(table, origins[np.uint64(row)] + low))
                best = simd.maximum(best, now)
            gains = gains + simd.where_greater(simd.widen(now, none), none, simd.splat(_LASTING, none), none)
        gains = gains + simd.widen(best, none)
        simd.store(scores, low + rows - 1, gains)
        if simd.largest(gains) > top:
            top, peak = simd.largest(gains), low + rows - 1
    while scores[peak] != top:
        peak += 1
    return peak


@helper
def _edge(scores: np.ndarray, peak: int, last: int, step: int) -> int:
    """The furthest diagonal on one side that could be part of the peak's alignment."""
    edge, slope = peak, _PER_DISTANCE_AND_PEAK * scores[peak]
    diagonal, far = peak + step, _JOINING + _PER_LOG_DISTANCE * np.log(LANES)
    while (last - diagonal) * step >= 0:
        spare, away = scores[np.uint64(diagonal)] - _JOINING, (diagonal - edge) * step
        if spare >= 0 and spare >= _PER_LOG_DISTANCE * np.log(away) + slope * away:
            edge = diagonal
        diagonal += step
        # Far from the edge, most runs of diagonals have none that could join.
        while (diagonal - edge) * step >= LANES and (last - diagonal) * step >= LANES:
            if simd.largest(simd.load(scores, diagonal - (LANES - 1) * (step < 0))) >= far:
                break
            diagonal += LANES * step
    return edge
