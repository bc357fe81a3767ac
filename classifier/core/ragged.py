"""Pieces of unequal length, joined in one array."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np


def offsets(lengths: np.ndarray | list[int]) -> np.ndarray:
    """Where each of several pieces starts when they are joined, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def expand(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in the ranges, after the index of the range that it is from."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(starts)), counts)
    return owners, np.arange(len(owners)) + (starts - offsets(counts)[:-1])[owners]


def ranks(keys: np.ndarray) -> np.ndarray:
    """For sorted keys, each one's position among its equals."""
    places = np.arange(len(keys))
    starts = places.copy()
    starts[1:] *= keys[1:] != keys[:-1]
    return places - np.maximum.accumulate(starts)


def repeated(rows: np.ndarray) -> np.ndarray:
    """Marks the entries that stand earlier in their row too."""
    columns, marks = rows.T.copy(), np.zeros(rows.shape[::-1], bool)
    for place, column in enumerate(columns):
        marks[place] = (columns[:place] == column).any(axis=0)
    return marks.T


def later_others(groups: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An order by group and kind, and in it each one's range of those of its group and a later kind."""
    keys = groups.astype(np.int64) << 32 | kinds
    keys = keys[order := np.argsort(keys, kind="stable")]
    return order, np.searchsorted(keys, keys, "right"), np.searchsorted(keys, keys | 0xFFFFFFFF, "right")


def are_among(pairs: tuple[np.ndarray, np.ndarray], known: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Marks the pairs of numbers that are `known`."""
    wanted, keys = (left.astype(np.int64) << 32 | right for left, right in (pairs, known))
    keys = np.append(np.sort(keys), np.iinfo(np.int64).max)
    return keys[np.searchsorted(keys, wanted)] == wanted


def highest(keys: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For each key, and at least zero."""
    out = np.zeros(count)
    np.maximum.at(out, keys, values)
    return out


def firsts(keys: np.ndarray, *preferences: np.ndarray, count: int = 1) -> np.ndarray:
    """The places of each key's first `count`, in order of key. The lowest of the `preferences` goes first."""
    order = np.lexsort((*reversed(preferences), keys))
    return order[ranks(keys[order]) < count]


def runs(sizes: np.ndarray, total: int) -> Iterator[tuple[int, int]]:
    """The start and stop of runs of pieces, whose `sizes` add up to about `total`."""
    return pairwise([0, *np.flatnonzero(np.diff(np.cumsum(sizes) // total)) + 1, len(sizes)])


class Ranges(NamedTuple):
    """Half-open, and each in its owner's coordinates."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def take(self, which: np.ndarray) -> "Ranges":
        return Ranges(*(column[which] for column in self))


def uncovered(start: np.ndarray, end: np.ndarray, covers: Ranges) -> Ranges:
    """What is left, in order, of the ranges from `start` to `end`. Each of the `covers` lies in its owner."""
    owners = np.arange(len(start))
    # Empty covers mark each range's ends. The owner goes into the high bits, so that one sweep serves all.
    owner = np.concatenate([owners, covers.owner, owners]).astype(np.int64) << 32
    opens, closes = (owner + np.concatenate([start, inner, end]) for inner in (covers.start, covers.end))
    order = np.argsort(opens, kind="stable")
    left, right = np.maximum.accumulate(closes[order])[:-1], opens[order][1:]
    free = (left < right) & (left >> 32 == right >> 32)
    return Ranges(left[free] >> 32, left[free] & 0xFFFFFFFF, right[free] & 0xFFFFFFFF)
