"""What the scan needs to know of a set of profiles."""

from typing import NamedTuple

import numpy as np

from classifier.core.checks import require_array
from classifier.core.index import Index
from classifier.core.layout import LANES, PROFILE_PATTERN, SEED_CLASSES
from classifier.core.ragged import offsets
from classifier.core.sequences import Sequences


class ProfileIndex(NamedTuple):
    """Columns are counted through all profiles, with LANES of padding before each and after the last."""

    sketches: np.ndarray  # An int32 for each column: see SKETCH_CLASSES.
    seeds: Index  # The columns at which a relative is likely to have each seed.

    def check(self, lengths: np.ndarray) -> None:
        columns = offsets(lengths + LANES)[-1]
        require_array(self.sketches, "sketches", np.int32, columns + LANES)
        runs = np.column_stack([np.full_like(lengths, LANES), lengths]).ravel()
        real = np.repeat(np.tile([False, True], len(lengths)), runs)
        self.seeds.check("profile seeds", len(SEED_CLASSES) ** PROFILE_PATTERN.count("1"), real)


def column_starts(centres: Sequences) -> np.ndarray:
    """Where each profile's padding starts."""
    return offsets(centres.lengths + LANES)
