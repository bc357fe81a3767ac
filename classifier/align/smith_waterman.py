"""Local alignment of a sequence with a target, inside a band of diagonals.

A row of the matrix (one residue of the sequence) is filled a vector at a time. Lanes stand for
diagonals, so a match continues in its own lane, a vertical gap comes from the next lane, and a
horizontal gap is a running maximum. The same code runs on 16-bit and on 32-bit cells.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.scoring import fetch, row_of, unfold
from classifier.align.targets import Targets
from classifier.compiled import simd
from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.core.layout import LANES
from classifier.core.sequences import BACKGROUND, CODE, UNKNOWN, Sequences

GAP_OPEN = 11  # A gap of n residues costs 11 + n.

_FLANK = 30  # Residues on each side of an alignment that count towards its composition.
_PRIOR_RESIDUES = 30  # Ordinary ones added to those, so that a short stretch is not taken for a biased one.
_LOWEST_SCALE, _MILD_SCALE = 0.2, 0.6
_RELATED_IDENTITY = 0.5


class Problem(NamedTuple):
    scores: np.ndarray  # The unfolded target.
    columns: int
    letters: np.ndarray
    low: int  # The first lane's diagonal: column minus row.
    lanes: int
    width: int  # Of a stored row.


@writable
class Traced(NamedTuple):
    table: np.ndarray  # See ALIGNMENT.
    blocks: np.ndarray


@writable
class Room(NamedTuple):
    scores: np.ndarray
    state: np.ndarray
    matrix: np.ndarray
    counts: np.ndarray  # Of each residue, for the composition.


@kernel
def align_pairs(
    targets: Targets, sequences: Sequences, chosen: Given, out: Traced, used: int, room: Room
) -> int:
    """Complete the `chosen` rows of `table`, adding to the `used` blocks. Return how many are used then.

    A matrix too large for `matrix` is filled in slabs: `state` keeps the row before each, from which
    the way back fills it again.
    """
    (table, blocks), (scores, state, matrix, counts) = out, room
    for turn, index in enumerate(chosen):
        pair = table[index]
        columns = unfold(targets, pair.target, scores)
        fetch(targets, table[chosen[min(turn + 1, len(chosen) - 1)]].target)
        letters = sequences.letters[sequences.starts[pair.query] : sequences.starts[pair.query + 1]]
        lanes = ((pair.high - pair.low) // LANES + 1) * LANES
        width = min(lanes, (columns // LANES + 2) * LANES)
        problem = Problem(scores, columns, letters, pair.low, lanes, width)
        centre = targets.centres.letters[targets.centres.starts[pair.target] :]
        if pair.low == pair.high:
            used = _without_gaps(problem, centre, pair, blocks, used, counts)
            continue
        first, stop = max(0, 1 - pair.low - lanes), min(len(letters), columns - pair.low)
        slab, size = len(matrix) // width - 1, 2 * (lanes + LANES)
        for cell in range(2 * size):
            state[cell] = 0
        score = row = lane = top = 0
        for top in range(first, stop, slab):
            saved = ((top - first) // slab + 1) * size
            if top > first:
                _copy(state, saved, np.int64(0), size)
            best, best_row, best_lane = _fill(problem, top, min(top + slab, stop), state, matrix)
            if best > score:
                score, row, lane = best, best_row, best_lane
        pair.score, pair.first_block = score, used
        if score:
            pair.query_end, pair.target_end = row + 1, row + lane + pair.low + 1
        gap = 0  # The length so far of a vertical gap whose start is being looked for.
        extending = False
        while score > 0:
            if row < top:
                top = first + (row - first) // slab * slab
                _copy(state, np.int64(0), ((top - first) // slab + 1) * size, size)
                _fill(problem, top, row + 1, state, matrix)
            column = row + lane + pair.low
            here = (row - top + 1) * width + lane - _first_lane(problem, row)
            if gap and matrix[here] != score + GAP_OPEN + gap:
                row, lane, gap = row - 1, lane + 1, gap + 1
                continue
            score, gap = score + (GAP_OPEN + gap if gap else 0), 0
            length, score = _run_back(problem, matrix, top, row, lane, score)
            if length:
                row, column = row - length, column - length
                if not extending:
                    blocks[used, 2] = 0
                    used += 1
                blocks[used - 1, 0], blocks[used - 1, 1] = row + 1, column + 1
                blocks[used - 1, 2] += length
                pair.matches += _identical(letters[row + 1 : row + 1 + length], centre[column + 1 :])
                pair.pairs += length
                pair.query_start, pair.target_start, extending = row + 1, column + 1, True
                continue
            extending = False
            for length in range(1, min(lane, column) + 1):
                if matrix[here - length] == score + GAP_OPEN + length:
                    score, lane = score + GAP_OPEN + length, lane - length
                    break
            else:
                row, lane, gap = row - 1, lane + 1, 1
        pair.last_block = used
        if pair.score:
            pair.scale = _composition_scale(problem, pair, counts)
    return used


@helper
def _without_gaps(
    problem: Problem, centre: np.ndarray, pair: Any, blocks: np.ndarray, used: int, counts: np.ndarray
) -> int:
    """A band of one diagonal needs no matrix. Return how many blocks are used then."""
    letters, shift = problem.letters, problem.low
    start = first = last = max(0, -shift)
    score = best = 0
    for row in range(start, min(len(letters), problem.columns - shift)):
        score += problem.scores[
            np.uint64(row_of(CODE[letters[np.uint64(row)]], problem.columns) + row + shift)
        ]
        if score <= 0:
            score, start = 0, row + 1
        if score > best:
            best, first, last = score, start, row + 1
    pair.first_block, pair.last_block = used, used + (best > 0)
    if best:
        blocks[used, 0], blocks[used, 1], blocks[used, 2] = first, first + shift, last - first
        pair.query_start, pair.query_end, pair.score = first, last, best
        pair.target_start, pair.target_end, pair.pairs = first + shift, last + shift, last - first
        pair.matches = _identical(letters[first:last], centre[first + shift :])
        pair.scale = _composition_scale(problem, pair, counts)
    return pair.last_block


@helper
def _identical(letters: np.ndarray, others: np.ndarray) -> int:
    count = 0
    for place in range(len(letters)):
        count += (CODE[letters[place]] == CODE[others[place]]) & (CODE[letters[place]] != UNKNOWN)
    return count


@helper
def _run_back(
    problem: Problem, matrix: np.ndarray, top: int, row: int, lane: int, score: int
) -> tuple[int, int]:
    """Follow a diagonal back within the slab. Return how far, and the score that is left."""
    shift, last = lane + problem.low, row
    while score > 0 and row >= top:
        code, column = CODE[problem.letters[np.uint64(row)]], row + shift
        before = score - problem.scores[np.uint64(row_of(code, problem.columns) + column)]
        above = (row - top) * problem.width + lane - _first_lane(problem, row - 1)
        if before != (matrix[np.uint64(above)] if column else 0):
            break
        score, row = before, row - 1
    return last - row, score


@helper
def _copy(array: np.ndarray, to: int, source: int, count: int) -> None:
    for offset in range(0, count, LANES):
        simd.store(array, to + offset, simd.load(array, source + offset))


@helper
def _first_lane(problem: Problem, row: int) -> int:
    """Where the first vector that touches the profile starts."""
    return max(0, -problem.low - row) & -LANES


@helper
def _fill(
    problem: Problem, top: int, stop: int, state: np.ndarray, matrix: np.ndarray
) -> tuple[int, int, int]:
    """Fill rows top to stop, after a copy of the row before them. Return the best cell's score, row and lane.

    `state` holds the last row's scores, and then the scores of going on downwards in a gap.
    """
    gaps = problem.lanes + LANES
    start = _first_lane(problem, top - 1)
    for lane in range(start, min(start + problem.width, problem.lanes), LANES):
        simd.store(matrix, lane - start, simd.load(state, lane))
    zero = simd.splat(0, simd.load(state, 0))
    one, opening, step = simd.splat(1, zero), simd.splat(GAP_OPEN, zero), simd.splat(LANES, zero)
    ramp = simd.lane_numbers(zero)
    best = best_rows = zero
    for row in range(top, stop):
        start = _first_lane(problem, row)
        source = row_of(CODE[problem.letters[row]], problem.columns) + row + problem.low
        stored = (row - top + 1) * problem.width - start
        carry = row_best = zero
        vertical = simd.load(state, gaps + start)
        for lane in range(start, min(problem.lanes, problem.columns - row - problem.low), LANES):
            following = simd.load(state, gaps + lane + LANES)
            down = simd.next_lanes(vertical, following)
            cells = simd.load(state, lane) + simd.widen(simd.load(problem.scores, source + lane), zero)
            cells = simd.maximum(simd.maximum(cells, zero), down)
            row_best = simd.maximum(row_best, cells)
            simd.store(state, gaps + lane, simd.maximum(cells - opening, down) - one)
            # Adding the lane's number cancels the cost of extending, which leaves a plain maximum.
            reach = simd.running_maximum(cells + ramp)
            cells = simd.maximum(simd.maximum(cells, carry - ramp - opening), reach - ramp - opening)
            carry = simd.maximum(carry, simd.last_lane(reach)) - step
            simd.store(state, lane, cells)
            simd.store(matrix, stored + lane, cells)
            vertical = following
        best_rows = simd.where_greater(row_best, best, simd.splat(stop - row, zero), best_rows)
        best = simd.maximum(best, row_best)
    score: Any = np.int64(simd.largest(best))
    if score == 0:
        return score, top, 0
    row = stop - simd.largest(simd.where_greater(best, simd.splat(score - 1, zero), best_rows, zero))
    cell = (row - top + 1) * problem.width
    while matrix[cell] != score:
        cell += 1
    return score, row, cell - (row - top + 1) * problem.width + _first_lane(problem, row)


@helper
def _composition_scale(problem: Problem, pair: Any, counts: np.ndarray) -> float:
    """By how much a shared bias in composition cheapens the score, from 0.2 to 1.

    Karlin and Altschul's λ is about -2 mean / variance of a chance pair's score. This is that figure for
    the residues around the alignment, over the same for ordinary residues.
    """
    for code in range(len(counts)):
        counts[code] = 0
    for row in range(max(pair.query_start - _FLANK, 0), min(pair.query_end + _FLANK, len(problem.letters))):
        counts[CODE[problem.letters[row]]] += 1
    left, right = max(pair.target_start - _FLANK, 0), min(pair.target_end + _FLANK, problem.columns)
    mean = square = usual_mean = usual_square = 0.0
    for code in range(UNKNOWN):
        scores = problem.scores[row_of(code, problem.columns) + left :]
        total = squares = np.int32(0)
        for column in range(right - left):
            total = np.int32(total + scores[column])
            squares = np.int32(squares + scores[column] * scores[column])
        weight = counts[code] + _PRIOR_RESIDUES * BACKGROUND[code]
        mean, square = mean + weight * total, square + weight * squares
        usual_mean += BACKGROUND[code] * total
        usual_square += BACKGROUND[code] * squares
    scale = max(_LOWEST_SCALE, min(1.0, mean * usual_square / min(square * usual_mean, -1e-9)))
    # Close relatives share their composition because they are related, and are ranked by score alone.
    closeness = min(max((pair.matches / pair.pairs - _RELATED_IDENTITY) * 5, 0.0), 1.0)
    return scale + (1 - scale) * closeness * (scale > _MILD_SCALE)
