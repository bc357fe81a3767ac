"""What each residue scores at each column of a target, for kernels.

A target is unfolded into a table just before it is aligned, and so stays in the first cache. The table has
a row for each letter, with WIDE_LANES of padding before and after it, so that a vector can overhang.
"""

import numpy as np

from classifier.align.targets import ROWS, Targets
from classifier.compiled import simd
from classifier.compiled.jit import helper, inlined
from classifier.core.layout import LANES, PADDING, PROFILE_SCORES, WIDE_LANES
from classifier.core.sequences import CODE, LETTERS, UNKNOWN, Sequences

_LOWEST = PROFILE_SCORES[0]
_UNKNOWN_SCORE = -1  # In any column of a profile.
_LINE = 64


def room_for_table(columns: int) -> np.ndarray:
    return np.full((columns + WIDE_LANES) * LETTERS + WIDE_LANES, PADDING, np.int8)


@inlined
def letters_of(sequences: Sequences, number: int) -> np.ndarray:
    return sequences.letters[sequences.starts[number] : sequences.starts[number + 1]]


@helper
def row_of(code: int, columns: int) -> int:
    """Where a letter's score for the first column lies."""
    return WIDE_LANES + code * (columns + WIDE_LANES)


@helper
def unfold(targets: Targets, target: int, table: np.ndarray) -> int:
    """Fill `table`, and return the number of columns."""
    start = targets.centres.starts[target]
    columns = targets.centres.starts[target + 1] - start
    padding = simd.splat(PADDING, simd.load_wide(table, 0))
    if len(targets.scores):
        nibble, four, lowest = simd.splat(15, padding), simd.splat(4, padding), simd.splat(_LOWEST, padding)
        for row in range(ROWS):
            for column in range(0, columns, WIDE_LANES):
                both = simd.load_wide(targets.scores, start * ROWS + row * columns + column)
                simd.store(table, row_of(2 * row, columns) + column, (both & nibble) + lowest)
                simd.store(table, row_of(2 * row + 1, columns) + column, (both >> four) + lowest)
        for column in range(0, columns, WIDE_LANES):
            simd.store(table, row_of(UNKNOWN, columns) + column, simd.splat(_UNKNOWN_SCORE, padding))
    else:
        # A vector must not overhang the letters, so the last row holds them until it is their turn.
        copy, letters = table[row_of(UNKNOWN, columns) :], targets.centres.letters[start:]
        for column in range(columns):
            copy[column] = letters[column] & 31
        for code in range(LETTERS):
            scores = simd.load(targets.substitution, code * LANES)
            for column in range(0, columns, LANES):
                simd.store(
                    table, row_of(code, columns) + column, simd.look_up(scores, simd.load(copy, column))
                )
    for code in range(LETTERS):
        simd.store(table, row_of(code, columns) + columns, padding)
    return columns


@helper
def fetch(targets: Targets, target: int) -> None:
    """Ask the memory for a target that is soon to be unfolded."""
    start, stop = targets.centres.starts[target], targets.centres.starts[target + 1]
    for place in range(start, stop, _LINE):
        simd.prefetch(targets.centres.letters, place)
    for place in range(start * ROWS, min(stop * ROWS, len(targets.scores)), _LINE):
        simd.prefetch(targets.scores, place)


@helper
def score_of(targets: Targets, target: int, column: int, letters: np.ndarray) -> int:
    """Of `letters` from a column on, without gaps. That is not worth a table."""
    start, stop, total = targets.centres.starts[target], targets.centres.starts[target + 1], 0
    if not len(targets.scores):
        theirs = targets.centres.letters[start + column :]
        for step, letter in enumerate(letters):
            total += targets.substitution[CODE[letter], theirs[np.uint64(step)] & 31]
        return total
    scores = targets.scores[start * ROWS + column :]
    for step in range(len(letters)):
        code = np.int64(CODE[letters[step]])
        both = scores[np.uint64(code % UNKNOWN // 2 * (stop - start) + step)]
        total += _UNKNOWN_SCORE if code == UNKNOWN else (both >> (code & 1) * 4 & 15) + _LOWEST
    return total
