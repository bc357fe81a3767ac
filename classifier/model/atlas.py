"""Where a model's proteins and families lie in its embedding."""

from typing import NamedTuple

import numpy as np

from classifier.core.checks import require, require_array
from classifier.core.layout import VECTOR_LENGTH


class Atlas(NamedTuple):
    vectors: np.ndarray  # Of the proteins: int8 or float32.
    family_sizes: np.ndarray  # How many proteins each family has.
    family_vectors: np.ndarray  # The mean of theirs.
    family_map: np.ndarray  # An (x, y) from 0 to 1; similar families lie close.

    def check(self, proteins: int, families: int) -> None:
        require(self.vectors.dtype in (np.int8, np.float32), "vectors")
        dimensions = require_array(self.vectors, "vectors", self.vectors.dtype, proteins, None).shape[1]
        require_array(self.family_sizes, "family sizes", np.int64, families)
        require_array(self.family_vectors, "family vectors", np.float32, families, dimensions)
        require_array(self.family_map, "family map", np.float32, families, 2)


def unit_of(vectors: np.ndarray) -> int:
    """What they were multiplied by, where they are whole numbers."""
    return VECTOR_LENGTH if vectors.dtype == np.int8 else 1
