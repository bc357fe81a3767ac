"""A library's match scores, laid out to be read a vector at a time."""

from typing import NamedTuple

import numpy as np

from classifier.core.checks import require, require_array
from classifier.core.layout import HIGHEST_SCORE, LANES, PADDING
from classifier.core.sequences import LETTERS, Sequences
from classifier.profiles.index import column_starts


class Tables(NamedTuple):
    """Each profile is a block of LETTERS rows, in half bits.

    A row is LANES columns of padding and then the profile's own, so that a vector can overhang
    either end: the next row, or the padding that closes the array, follows.
    """

    scores: np.ndarray
    centres: Sequences  # The consensus.

    @classmethod
    def blank(cls, centres: Sequences) -> "Tables":
        return cls(np.full(column_starts(centres)[-1] * LETTERS + LANES, PADDING, np.int8), centres)

    def check(self) -> None:
        starts = column_starts(self.centres)
        scores = require_array(self.scores, "scores", np.int8, starts[-1] * LETTERS + LANES)
        *blocks, closing = np.split(scores, starts[1:] * LETTERS)
        pads = [*(block.reshape(LETTERS, -1)[:, :LANES] for block in blocks), closing]
        require(scores.max() <= HIGHEST_SCORE and all((pad == PADDING).all() for pad in pads), "scores")
