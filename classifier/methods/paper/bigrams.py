"""The published embedding of proteins."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from classifier.compiled.kpca import Projection
from classifier.strings.embedding import Embedding, Kernel
from classifier.strings.representatives import shortest_of_families
from classifier.strings.similarities import Rows, similarity_of

DIMENSIONS = 25
_REPRESENTATIVES = 1000


class Fitted(NamedTuple):
    representatives: list[str]
    projection: Projection
    similarity: str = "common"
    n: int = 2

    def embed(self, sequences: Sequence[str], threads: int | None = 1) -> np.ndarray:
        rows = _rows(self.similarity, self.n, tuple(self.representatives))
        return Embedding(rows, Kernel(), self.projection)(sequences, threads)


def fit(
    sequences: Sequence[str],
    families: Sequence[Hashable],
    *,
    similarity: str = "common",
    n: int = 2,
    dimensions: int = DIMENSIONS,
) -> Fitted:
    """List a protein once for each of its families. Few families give fewer dimensions."""
    chosen = shortest_of_families(sequences, families, _REPRESENTATIVES)
    rows = _rows(similarity, n, tuple(chosen))
    return Fitted(
        chosen,
        Embedding.fit(rows, rows(chosen), Kernel(), dimensions, "eigenvalue").projection,
        similarity,
        n,
    )


@lru_cache(maxsize=4)
def _rows(similarity: str, n: int, representatives: tuple[str, ...]) -> Rows:
    return similarity_of(similarity, n).against(list(representatives))
