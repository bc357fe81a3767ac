"""Score tables: what each residue scores at each column of a protein or of a cluster of proteins."""

from typing import Any, NamedTuple

import numpy as np

from classifier.jit import helper, kernel
from classifier.layout import LANES, PADDING
from classifier.search.sequences import CODE, LETTERS, Sequences, offsets


class Profiles(NamedTuple):
    """Each profile is a block of LETTERS rows, in half bits.

    A row is LANES columns of padding and then the profile's own, so that a vector can overhang
    either end: the next row, or the padding that closes the array, follows.
    """

    scores: np.ndarray
    centres: Sequences  # The sequence whose residues the columns stand for.

    @classmethod
    def blank(cls, centres: Sequences) -> "Profiles":
        return cls(np.full(column_starts(centres)[-1] * LETTERS + LANES, PADDING, np.int8), centres)

    @classmethod
    def of(cls, sequences: Sequences, substitution: np.ndarray) -> "Profiles":
        profiles = cls.blank(sequences)
        _substitute(sequences, (substitution, CODE.take(sequences.letters)), profiles.scores)
        return profiles


def column_starts(centres: Sequences) -> np.ndarray:
    """Where each profile's padding starts, if all profiles' columns are counted through."""
    return offsets(centres.lengths + LANES)


@helper
def layout(centres: Sequences, profile: int) -> tuple[int, int, int]:
    """The place of the first row's first score, the distance between rows, and the number of columns."""
    start = centres.starts[profile]
    columns = centres.starts[profile + 1] - start
    return (start + profile * LANES) * LETTERS + LANES, columns + LANES, columns


@kernel
def _substitute(sequences: Sequences, inputs: Any, scores: np.ndarray) -> None:
    substitution, codes = inputs
    for profile in range(len(sequences.starts) - 1):
        origin, stride, columns = layout(sequences, profile)
        own = codes[sequences.starts[profile] :]
        for letter in range(LETTERS):
            row, values = scores[origin + letter * stride :], substitution[letter]
            for column in range(columns):
                row[column] = values[own[column]]
