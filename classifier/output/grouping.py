"""Items that belong to records, hits or calls, gathered by their owner. `owners` are always sorted."""

from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

Items = TypeVar("Items", list[Any], tuple[Any, ...])


def grouped(items: Items, owners: np.ndarray, count: int) -> list[Items]:
    return [items[first:last] for first, last in pairwise(_cuts(owners, count).tolist())]


def joined_by(texts: np.ndarray, owners: np.ndarray, count: int, empty: str | None = None) -> list:
    """A cell for each owner. Most have one text, which needs no joining."""
    cuts, cells = _cuts(owners, count), np.full(count, empty, object)
    cells[owners] = texts
    several = np.flatnonzero(np.diff(cuts) > 1)
    bounds, listed = zip(cuts[several].tolist(), cuts[several + 1].tolist(), strict=True), texts.tolist()
    cells[several] = [";".join(listed[first:last]) for first, last in bounds]
    return cells.tolist()


def placed(values: list | np.ndarray, owners: np.ndarray, count: int) -> list:
    """Each owner's one value, or None."""
    cells = np.empty(count, object)
    cells[owners] = np.fromiter(values, object) if isinstance(values, list) else values
    return cells.tolist()


def pair_keys(owners: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return (owners.astype(np.int64) << 32) + numbers


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """Where each key stands for the first time, in order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def _cuts(owners: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(owners + 1, minlength=count + 1).cumsum()
