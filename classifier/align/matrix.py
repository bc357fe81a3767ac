"""Filling the Smith-Waterman matrix inside a band of diagonals.

A row of the matrix (one residue of the sequence) is filled a vector at a time. Lanes stand for
diagonals, so a match continues in its own lane, a vertical gap comes from the next lane, and a
horizontal gap is a running maximum. The same code runs on 16-bit and on 32-bit cells.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.align.scoring import row_of
from classifier.compiled import simd
from classifier.compiled.jit import helper
from classifier.core.layout import LANES
from classifier.core.sequences import CODE

GAP_OPEN = 11  # A gap of n residues costs 11 + n.


class Problem(NamedTuple):
    scores: np.ndarray  # The unfolded target.
    columns: int
    letters: np.ndarray
    low: int  # The first lane's diagonal: column minus row.
    lanes: int
    width: int  # Of a stored row.


@helper
def first_lane(problem: Problem, row: int) -> int:
    """Where the first vector that touches the target starts."""
    return max(0, -problem.low - row) & -LANES


@helper
def fill(
    problem: Problem, top: int, stop: int, state: np.ndarray, matrix: np.ndarray
) -> tuple[int, int, int]:
    """Fill rows top to stop, after a copy of the row before them. Return the best cell's score, row and lane.

    `state` holds the last row's scores, and then the scores of going on downwards in a gap.
    """
    gaps = problem.lanes + LANES
    start = first_lane(problem, top - 1)
    for lane in range(start, min(start + problem.width, problem.lanes), LANES):
        simd.store(matrix, lane - start, simd.load(state, lane))
    zero = simd.splat(0, simd.load(state, 0))
    one, opening, step = simd.splat(1, zero), simd.splat(GAP_OPEN, zero), simd.splat(LANES, zero)
    ramp = simd.lane_numbers(zero)
    best = best_rows = zero
    for row in range(top, stop):
        start = first_lane(problem, row)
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
    return score, row, cell - (row - top + 1) * problem.width + first_lane(problem, row)
