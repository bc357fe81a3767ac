"""The published embedding of proteins, as parameters and arrays that a model can store."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from classifier.kpca import Projection
from classifier.store import Arrays
from classifier.strings.embedding import Embedding, Kernel
from classifier.strings.representatives import shortest_of_families
from classifier.strings.similarities import Rows, similarity_of

DIMENSIONS = 25
_REPRESENTATIVES = 1000


def fit(
    sequences: Sequence[str],
    families: Sequence[str],
    *,
    similarity: str = "common",
    n: int = 2,
    dimensions: int = DIMENSIONS,
) -> tuple[dict[str, Any], Arrays]:
    """List a protein once for each of its families. Few families give fewer dimensions."""
    chosen = shortest_of_families(sequences, families, _REPRESENTATIVES)
    text = "\n".join(chosen).encode()
    rows = _rows(similarity, n, text)
    matrix, offset = Embedding.fit(rows, rows(chosen), Kernel(), dimensions, "eigenvalue").projection
    parameters = {"similarity": similarity, "n": n, "dimensions": len(offset), "representatives": len(chosen)}
    return parameters, {
        "representatives": np.frombuffer(text, np.uint8),
        "projection": matrix,
        "offset": offset,
    }


def embed(
    parameters: dict[str, Any], arrays: Arrays, sequences: Sequence[str], threads: int | None = 1
) -> np.ndarray:
    rows = _rows(parameters["similarity"], parameters["n"], arrays["representatives"].tobytes())
    embedding = Embedding(rows, Kernel(), Projection(arrays["projection"], arrays["offset"]))
    return embedding(sequences, threads)


@lru_cache(maxsize=4)
def _rows(similarity: str, n: int, representatives: bytes) -> Rows:
    return similarity_of(similarity, n).against(representatives.decode().split("\n"))
