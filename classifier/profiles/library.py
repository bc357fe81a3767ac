"""A library of profile HMMs as a model stores it. Reading and checking it needs no numba."""

from typing import Any, NamedTuple

import numpy as np

from classifier.core.checks import require, require_array
from classifier.core.layout import LANES
from classifier.core.ragged import offsets
from classifier.core.sequences import LETTERS, UNKNOWN, Sequences
from classifier.profiles.index import ProfileIndex
from classifier.profiles.tables import Tables

WIDTH = LANES // 2  # Columns in a stripe: a vector of floats.
# A column's steps: HMMER's seven transitions out of its match, insertion and deletion; the chance that an
# alignment starts at its match; and that it ends there or in the deletions that follow.
MM, MI, MD, IM, II, DM, DD, ENTRY, EXIT = range(9)
STEPS = 9
# HMMER's null model: the residues of Swiss-Prot 50.8, in the order of AMINO_ACIDS.
NULL = np.array(
    [
        *(0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062, 0.0695071, 0.0229198, 0.0590092, 0.0594422),
        *(0.0963728, 0.0237718, 0.0414386, 0.0482904, 0.0395639, 0.0540978, 0.0683364, 0.0540687, 0.0673417),
        *(0.0114135, 0.0304133),
    ],
    np.float32,
)
_TRANSITIONS = 7
_AFTER_LAST = 1, 0, 0, 1, 0, 1, 0  # The last column's transitions, which a local alignment never takes.


class Library(NamedTuple):
    """Of a profile with n stripes, column k lies in stripe k % n and lane k // n, as Farrar laid them out."""

    ids: Sequences  # Each profile's family.
    clans: np.ndarray  # A number, or -1.
    profiles: Tables  # Scores in half bits, and the consensus.
    lookup: ProfileIndex | None  # It is made from the rest, and so is not read from an outdated model.
    odds: np.ndarray  # For each stripe, each letter's odds in a match, as the bits of float16.
    steps: np.ndarray  # For each stripe, each of the STEPS.
    openings: np.ndarray  # The transitions before the first column.
    compositions: np.ndarray  # The share of each residue in what the profile emits.
    statistics: np.ndarray  # HMMER's location and slope for its MSV, Viterbi and Forward scores.
    gathering: np.ndarray  # The bits that a sequence and a domain need,
    gathered: np.ndarray  # if the library says so.

    @staticmethod
    def parameters() -> dict[str, Any]:
        """What the arrays mean. A model that was made with others is rebuilt."""
        return {"library_stripe": WIDTH, "library_parts": len(Library._fields)}

    @property
    def size(self) -> int:
        return self.ids.size

    @property
    def lengths(self) -> np.ndarray:
        return self.profiles.centres.lengths

    def check(self) -> None:
        count = len(self.ids.check("profile ids", None))
        require(count and len(set(self.ids.texts())) == count, "profile ids")
        self.profiles.centres.check("consensus", count, ord("A"), ord("Z"))
        self.profiles.check()
        if self.lookup:
            self.lookup.check(self.lengths)
        stripes = stripe_starts(self.lengths)[-1]
        require_array(self.clans, "clans", np.int32, count)
        odds = require_array(self.odds, "odds", np.uint16, stripes, LETTERS, WIDTH)
        require(odds.max() <= np.float16(1.1 / NULL.min()).view(np.uint16), "odds")
        require(require_array(self.steps, "steps", np.float32, stripes, STEPS, WIDTH).min() >= 0, "steps")
        require(self.steps[:, :EXIT].max() <= 1, "steps")
        require_array(self.openings, "openings", np.float32, count, _TRANSITIONS)
        require(
            require_array(self.compositions, "compositions", np.float32, count, UNKNOWN).min() >= 0,
            "compositions",
        )
        statistics = require_array(self.statistics, "statistics", np.float32, count, 3, 2)
        require(statistics[:, :, 1].min() > 0, "statistics")
        require_array(self.gathering, "thresholds", np.float32, count, 2)
        require_array(self.gathered, "thresholds", np.bool_, count)

    def hmms(self) -> dict[str, Any]:
        """pyhmmer's profiles by family, with all that a search reads. Emissions keep three digits."""
        from pyhmmer.easel import Alphabet
        from pyhmmer.plan7 import HMM

        hmms, starts, amino = {}, stripe_starts(self.lengths), Alphabet.amino()
        for number, (key, length) in enumerate(zip(self.ids.texts(), self.lengths.tolist(), strict=True)):
            hmm: Any = HMM(amino, length, key)  # Its stubs lack the arrays.
            hmms[key], own = hmm, slice(starts[number], starts[number + 1])
            matches, transitions = np.asarray(hmm.match_emissions), np.asarray(hmm.transition_probabilities)
            matches[0, 0] = 1
            matches[1:] = unstriped(self.odds[own].view(np.float16), length)[:, :UNKNOWN] * NULL
            np.asarray(hmm.insert_emissions)[:] = NULL
            transitions[1:] = unstriped(self.steps[own], length)[:, :_TRANSITIONS]
            transitions[0], transitions[-1] = self.openings[number], _AFTER_LAST
            for name, pair in zip(("m_mu", "v_mu", "f_tau"), self.statistics[number].tolist(), strict=True):
                setattr(hmm.evalue_parameters, name, pair[0])
                setattr(hmm.evalue_parameters, f"{name[0]}_lambda", pair[1])
            if self.gathered[number]:
                hmm.cutoffs.gathering = tuple(self.gathering[number].tolist())
            hmm.set_consensus()
            hmm.set_composition()
            np.asarray(hmm.composition)[:] = self.compositions[number]
        return hmms


def stripe_starts(lengths: np.ndarray) -> np.ndarray:
    return offsets(-(-lengths // WIDTH))


def striped(columns: np.ndarray) -> np.ndarray:
    """From a row of values for each column. Zeros fill the last lanes."""
    whole = np.zeros((-(-len(columns) // WIDTH) * WIDTH, columns.shape[1]), columns.dtype)
    whole[: len(columns)] = columns
    return whole.reshape(WIDTH, -1, columns.shape[1]).transpose(1, 2, 0)


def unstriped(stripes: np.ndarray, length: int) -> np.ndarray:
    return stripes.transpose(2, 0, 1).reshape(-1, stripes.shape[1])[:length]
