"""What queries are aligned with: proteins, or the profiles of clusters of proteins."""

from typing import NamedTuple

import numpy as np

from classifier.core.checks import require_array
from classifier.core.layout import LANES, PROFILE_SCORES, WIDE_LANES
from classifier.core.sequences import CODE, UNKNOWN, Sequences

ROWS = UNKNOWN // 2  # Of a stored profile: two amino acids share a byte.


class Profiles(NamedTuple):
    """Each profile is a block of ROWS rows. Four bits choose among the PROFILE_SCORES."""

    scores: np.ndarray  # A last vector may overhang the end.
    centres: Sequences  # The sequence whose residues the columns stand for.

    @classmethod
    def blank(cls, centres: Sequences) -> "Profiles":
        return cls(np.zeros(len(centres.letters) * ROWS + WIDE_LANES, np.int8), centres)

    def put(self, profile: int, scores: np.ndarray) -> None:
        """`scores` has a row for each column, in half bits."""
        levels = scores.clip(PROFILE_SCORES[0], PROFILE_SCORES[-1]).astype(np.int8) - PROFILE_SCORES[0]
        start, stop = self.centres.starts[profile : profile + 2] * ROWS
        self.scores[start:stop].reshape(ROWS, -1)[:] = (levels[:, ::2] | levels[:, 1::2] << 4).T

    def check(self) -> None:
        self.centres.check("centres", None)
        require_array(self.scores, "scores", np.int8, len(self.centres.letters) * ROWS + WIDE_LANES)


class Targets(NamedTuple):
    """Either kind, in one type, so that each kernel is compiled once."""

    centres: Sequences
    scores: np.ndarray  # See `Profiles`. Empty for proteins.
    substitution: np.ndarray  # A row for each code, and a column for each letter's last five bits.

    @classmethod
    def of_proteins(cls, proteins: Sequences, substitution: np.ndarray) -> "Targets":
        return cls(proteins, np.zeros(0, np.int8), substitution[:, CODE[64:96]])

    @classmethod
    def of_profiles(cls, profiles: Profiles) -> "Targets":
        return cls(profiles.centres, profiles.scores, np.zeros((0, LANES), np.int8))
