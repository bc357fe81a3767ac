"""Exact nearest vectors. Sums run in a fixed order, and ties go to the lower index."""

from typing import NamedTuple

import numpy as np

from classifier.compiled.jit import helper, kernel

_NOTHING_HIDDEN = np.zeros(0, bool)


class _Question(NamedTuple):
    vectors: np.ndarray
    queries: np.ndarray
    ranges: np.ndarray
    hidden: np.ndarray


def nearest(
    vectors: np.ndarray,
    queries: np.ndarray,
    k: int,
    ranges: np.ndarray | None = None,
    hidden: np.ndarray = _NOTHING_HIDDEN,
) -> tuple[np.ndarray, np.ndarray]:
    """The k nearest of `vectors` to each query, and their Euclidean distances; -1 where there are fewer.

    `ranges[query]` lists disjoint (start, stop) rows to search instead of all. Both sets are int8,
    or both float32.
    """
    if ranges is None:
        ranges = np.tile([0, len(vectors)], (len(queries), 1, 1))
    indices, negated = np.full((len(queries), k), -1), np.full((len(queries), k), -np.inf)
    # Integer sums are exact, which leaves the compiler free to vectorise them.
    number = np.int32 if vectors.dtype == np.int8 else np.float32
    _compare(
        _Question(vectors, queries, ranges.astype(np.int64), hidden), np.zeros(1, number), indices, negated
    )
    return indices, np.sqrt(-negated)


@helper
def keep_best(items: np.ndarray, scores: np.ndarray, item: int, score: float) -> None:
    """Insert into a short list ordered by falling score, then by rising item."""
    place = len(items)
    while place and (score > scores[place - 1] or (score == scores[place - 1] and item < items[place - 1])):
        place -= 1
        if place + 1 < len(items):
            items[place + 1], scores[place + 1] = items[place], scores[place]
    if place < len(items):
        items[place], scores[place] = item, score


@kernel
def _compare(question: _Question, zero: np.ndarray, indices: np.ndarray, negated: np.ndarray) -> None:
    vectors, queries, ranges, hidden = question
    number = zero.dtype.type
    for query in range(len(queries)):
        for part in range(ranges.shape[1]):
            for index in range(ranges[query, part, 0], ranges[query, part, 1]):
                squared = zero[0]
                for axis in range(vectors.shape[1]):
                    difference = number(vectors[index, axis] - queries[query, axis])
                    squared = number(squared + difference * difference)
                score = -np.float64(squared)
                if score >= negated[query, -1] and not (len(hidden) and hidden[index]):
                    keep_best(indices[query], negated[query], index, score)
