"""The best local alignment of a sequence with a target, inside a band of diagonals."""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.composition import composition_scale
from classifier.align.matrix import GAP_OPEN, Problem, fill, first_lane
from classifier.align.scoring import fetch, letters_of, row_of, unfold
from classifier.align.targets import Targets
from classifier.compiled import simd
from classifier.compiled.jit import Given, helper, kernel, writable
from classifier.core.layout import LANES
from classifier.core.sequences import CODE, UNKNOWN, Sequences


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
    """Complete the `chosen` rows of `table`, adding to the `used` blocks. Return how many are used then."""
    table, blocks = out
    for turn, index in enumerate(chosen):
        pair = table[index]
        columns = unfold(targets, pair.target, room.scores)
        fetch(targets, table[chosen[min(turn + 1, len(chosen) - 1)]].target)
        lanes = ((pair.high - pair.low) // LANES + 1) * LANES
        width = min(lanes, (columns // LANES + 2) * LANES)
        problem = Problem(room.scores, columns, letters_of(sequences, pair.query), pair.low, lanes, width)
        if pair.low == pair.high:
            own = blocks[used : used + _without_gaps(problem, pair, blocks[used:])]
        else:
            own = blocks[used : used + _with_gaps(problem, pair, blocks[used:], room.state, room.matrix)]
        pair.first_block, pair.last_block = used, used + len(own)
        used += len(own)
        if len(own):
            _describe(pair, own, problem.letters, letters_of(targets.centres, pair.target))
            pair.scale = composition_scale(problem, pair, room.counts)
    return used


@helper
def _describe(pair: Any, blocks: np.ndarray, letters: np.ndarray, theirs: np.ndarray) -> None:
    pair.query_start, pair.target_start = blocks[-1, 0], blocks[-1, 1]
    pair.query_end, pair.target_end = blocks[0, 0] + blocks[0, 2], blocks[0, 1] + blocks[0, 2]
    for block in blocks:
        one, other, matches = letters[block[0] :], theirs[block[1] :], 0
        for place in range(block[2]):
            matches += (CODE[one[place]] == CODE[other[place]]) & (CODE[one[place]] != UNKNOWN)
        pair.matches, pair.pairs = pair.matches + matches, pair.pairs + block[2]


@helper
def _without_gaps(problem: Problem, pair: Any, blocks: np.ndarray) -> int:
    """A band of one diagonal needs no matrix. Set the score, and write and count the blocks."""
    (scores, columns, letters, shift, _, _), score, best = problem, 0, 0
    start = first = last = max(0, -shift)
    for row in range(start, min(len(letters), columns - shift)):
        score += scores[np.uint64(row_of(CODE[letters[np.uint64(row)]], columns) + row + shift)]
        if score <= 0:
            score, start = 0, row + 1
        if score > best:
            best, first, last = score, start, row + 1
    pair.score, blocks[0, 0], blocks[0, 1], blocks[0, 2] = best, first, first + shift, last - first
    return int(best > 0)


@helper
def _with_gaps(problem: Problem, pair: Any, blocks: np.ndarray, state: np.ndarray, matrix: np.ndarray) -> int:
    """Set the score, and write and count the blocks.

    A matrix too large for `matrix` is filled in slabs: `state` keeps the row before each, from which
    the way back fills it again.
    """
    (_, columns, letters, _, lanes, width), used = problem, 0
    first, stop = max(0, 1 - pair.low - lanes), min(len(letters), columns - pair.low)
    slab, size = len(matrix) // width - 1, 2 * (lanes + LANES)
    for cell in range(2 * size):
        state[cell] = 0
    score = row = lane = top = 0
    for top in range(first, stop, slab):
        saved = ((top - first) // slab + 1) * size
        if top > first:
            _copy(state, saved, np.int64(0), size)
        best, best_row, best_lane = fill(problem, top, min(top + slab, stop), state, matrix)
        if best > score:
            score, row, lane = best, best_row, best_lane
    pair.score = score
    gap = 0  # The length so far of a vertical gap whose start is being looked for.
    extending = False
    while score > 0:
        if row < top:
            top = first + (row - first) // slab * slab
            _copy(state, np.int64(0), ((top - first) // slab + 1) * size, size)
            fill(problem, top, row + 1, state, matrix)
        column = row + lane + pair.low
        here = (row - top + 1) * width + lane - first_lane(problem, row)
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
            extending = True
            continue
        extending = False
        for length in range(1, min(lane, column) + 1):
            if matrix[here - length] == score + GAP_OPEN + length:
                score, lane = score + GAP_OPEN + length, lane - length
                break
        else:
            row, lane, gap = row - 1, lane + 1, 1
    return used


@helper
def _run_back(
    problem: Problem, matrix: np.ndarray, top: int, row: int, lane: int, score: int
) -> tuple[int, int]:
    """Follow a diagonal back within the slab. Return how far, and the score that is left."""
    shift, last = lane + problem.low, row
    while score > 0 and row >= top:
        code, column = CODE[problem.letters[np.uint64(row)]], row + shift
        before = score - problem.scores[np.uint64(row_of(code, problem.columns) + column)]
        above = (row - top) * problem.width + lane - first_lane(problem, row - 1)
        if before != (matrix[np.uint64(above)] if column else 0):
            break
        score, row = before, row - 1
    return last - row, score


@helper
def _copy(array: np.ndarray, to: int, source: int, count: int) -> None:
    for offset in range(0, count, LANES):
        simd.store(array, to + offset, simd.load(array, source + offset))
