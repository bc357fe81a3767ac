"""How much of an alignment's score is owed to the two sequences' composition."""

from typing import Any

import numpy as np

from classifier.align.matrix import Problem
from classifier.align.scoring import row_of
from classifier.compiled.jit import helper
from classifier.core.sequences import BACKGROUND, CODE, UNKNOWN

_FLANK = 30  # Residues on each side of an alignment that count towards its composition.
_PRIOR_RESIDUES = 30  # Ordinary ones added to those, so that a short stretch is not taken for a biased one.
_LOWEST_SCALE, _MILD_SCALE = 0.2, 0.6
_RELATED_IDENTITY = 0.5


@helper
def composition_scale(problem: Problem, pair: Any, counts: np.ndarray) -> float:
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
