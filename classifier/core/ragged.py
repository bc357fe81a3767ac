"""Pieces of unequal length, joined in one array."""

from typing import NamedTuple

import numpy as np


class Index(NamedTuple):
    """The entries filed under key k are `entries[starts[k] : starts[k + 1]]`. Both are uint32."""

    starts: np.ndarray
    entries: np.ndarray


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
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def highest(keys: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For each key, and at least zero."""
    out = np.zeros(count)
    np.maximum.at(out, keys, values)
    return out
