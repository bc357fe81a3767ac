"""The nearest of very many vectors: a matrix product rules most out, and `nearest` decides."""

import numpy as np

from classifier.compiled.nearest import nearest
from classifier.core.ragged import ranks

_BLOCK = 1024
_SHRINK = np.float32(0.999)  # Far more than the product's rounding, so no true neighbour is ruled out.


def nearest_in_bulk(vectors: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """What `nearest` gives for the same numbers as float32."""
    queries = queries.astype(np.float32)
    indices, distances = np.full((len(queries), k), -1), np.full((len(queries), k), np.inf)
    for start in range(0, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK].astype(np.float32)
        squares = _SHRINK * np.einsum("ij,ij->i", block, block)
        for first in range(0, len(queries), _BLOCK):
            part, best, reach = (array[first : first + _BLOCK] for array in (queries, indices, distances))
            bound = reach[:, -1] ** 2 - _SHRINK * np.einsum("ij,ij->i", part, part)
            query, row = np.nonzero(squares - 2 * part @ block.T <= bound[:, None])
            places = ranks(query)
            ranges = np.zeros((len(part), places.max(initial=0) + 1, 2), np.int64)
            ranges[query, places] = row[:, None] + [0, 1]
            found, apart = nearest(block, part, k, ranges)
            found, apart = np.hstack([best, found + start]), np.hstack([reach, apart])
            order = np.argsort(apart, kind="stable")[:, :k]
            best[:], reach[:] = np.take_along_axis(found, order, 1), np.take_along_axis(apart, order, 1)
    return indices, distances


def majority(labels: np.ndarray) -> np.ndarray:
    """The commonest label of each row of neighbours; in a tie, the nearer one's."""
    votes = np.stack([(labels == label[:, None]).sum(axis=1) for label in labels.T], axis=1)
    return labels[np.arange(len(labels)), votes.argmax(axis=1)]
