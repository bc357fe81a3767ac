"""What the embeddings by seeds and by profiles have in common."""

from zlib import crc32

import numpy as np

from classifier.align.fingerprints import lots
from classifier.core.layout import DIMENSIONS, VECTOR_LENGTH
from classifier.core.ragged import highest

_SHARPNESS = 4  # Several weak profiles must not outweigh the best.


def directions(names: list[str]) -> np.ndarray:
    """A row of the projection matrix for each name, as for representatives that are unlike each other."""
    prints = np.array([crc32(name.encode()) for name in names], np.uint64)
    return np.column_stack([np.sign(lots(prints, axis) - 0.5) for axis in range(DIMENSIONS)]).astype(
        np.float32
    )


def project_profiles(query: np.ndarray, bits: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """For each of so many queries, its profiles' `rows` of the projection matrix. The best weighs one."""
    weights = (np.maximum(bits, 0) / np.maximum(highest(query, bits, count)[query], 1)) ** _SHARPNESS
    projected = np.zeros((count, DIMENSIONS), np.float32)
    np.add.at(projected, query, weights[:, None].astype(np.float32) * rows)
    return projected


def whole_numbers(vectors: np.ndarray) -> np.ndarray:
    """Of one length, and rounded, so that distances are exact. Zero stays zero."""
    length = np.sqrt(np.cumsum(vectors * vectors, axis=1)[:, -1:])  # Unlike `sum`, always in one order.
    return np.rint(vectors * (VECTOR_LENGTH / np.maximum(length, 1e-20))).astype(np.int8)
