"""What the embeddings by seeds and by profiles have in common."""

from zlib import crc32

import numpy as np

from classifier.align.fingerprints import lots
from classifier.compiled import simd
from classifier.compiled.jit import Given, kernel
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
    _add_rows(query.astype(np.int64), weights.astype(np.float32), rows, projected)
    return projected


def whole_numbers(vectors: np.ndarray) -> np.ndarray:
    """Of one length, and rounded, so that distances are exact. Zero stays zero."""
    rounded = np.empty(vectors.shape, np.int8)
    _scale(vectors.astype(np.float32, copy=False), rounded)
    return rounded


@kernel
def _add_rows(query: Given, weights: Given, rows: Given, out: np.ndarray) -> None:
    for index in range(len(query)):
        total, row = out[query[index]], rows[index]
        for axis in range(len(row)):
            total[axis] += weights[index] * row[axis]


@kernel
def _scale(vectors: Given, out: np.ndarray) -> None:
    """Always summing in one order, as NumPy need not."""
    for index in range(len(vectors)):
        vector, squared = vectors[index], np.float32(0)
        for axis in range(0, DIMENSIONS, simd.FLOAT_LANES):
            squared += simd.total(simd.load(vector, axis) * simd.load(vector, axis))
        factor = np.float32(VECTOR_LENGTH / max(np.sqrt(squared), 1e-20))
        for axis in range(DIMENSIONS):
            out[index, axis] = np.int32(np.rint(vector[axis] * factor))
