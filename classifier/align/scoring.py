"""Reading score tables in kernels, and making them for single proteins."""

import numpy as np

from classifier.align.tables import Profiles
from classifier.compiled.jit import Given, helper, kernel
from classifier.core.layout import LANES
from classifier.core.sequences import CODE, LETTERS, Sequences


def score_tables(sequences: Sequences, substitution: np.ndarray) -> Profiles:
    profiles = Profiles.blank(sequences)
    _substitute(Sequences(CODE.take(sequences.letters), sequences.starts), substitution, profiles.scores)
    return profiles


@helper
def layout(centres: Sequences, profile: int) -> tuple[int, int, int]:
    """The place of the first row's first score, the distance between rows, and the number of columns."""
    start = centres.starts[profile]
    columns = centres.starts[profile + 1] - start
    return (start + profile * LANES) * LETTERS + LANES, columns + LANES, columns


@kernel
def _substitute(codes: Sequences, substitution: Given, scores: np.ndarray) -> None:
    for profile in range(len(codes.starts) - 1):
        origin, stride, columns = layout(codes, profile)
        own = codes.letters[codes.starts[profile] :]
        for letter in range(LETTERS):
            row, values = scores[origin + letter * stride :], substitution[letter]
            for column in range(columns):
                row[column] = values[own[column]]
