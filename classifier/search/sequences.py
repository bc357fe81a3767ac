"""Many sequences in one array, and the alphabets that read them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = len(AMINO_ACIDS)
LETTERS = UNKNOWN + 1
# Robinson and Robinson's (1991) frequencies, for which BLAST's statistics are given.
BACKGROUND = np.array([78, 19, 54, 63, 39, 74, 22, 51, 57, 90, 22, 45, 52, 43, 51, 71, 58, 64, 13, 32]) / 998


def alphabet(classes: Iterable[str]) -> np.ndarray:
    """A table from each byte to the number of its class. Any other byte gets the next number."""
    classes = list(classes)
    table = np.full(256, len(classes), np.uint8)
    for number, letters in enumerate(classes):
        table[list(letters.encode())] = number
    table[list(b"UO")] = table[list(b"CK")]  # Selenocysteine and pyrrolysine.
    return table


CODE = alphabet(AMINO_ACIDS)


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


class Sequences(NamedTuple):
    letters: np.ndarray  # ASCII.
    starts: np.ndarray

    @classmethod
    def of(cls, texts: list[str]) -> "Sequences":
        return cls(np.frombuffer("".join(texts).encode(), np.uint8), offsets(list(map(len, texts))))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def take(self, which: np.ndarray) -> "Sequences":
        return self.cut(self.starts[which], self.starts[which + 1])

    def cut(self, starts: np.ndarray, stops: np.ndarray) -> "Sequences":
        """New sequences from ranges of `letters`."""
        letters = self.letters.data
        joined = b"".join(letters[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True))
        return Sequences(np.frombuffer(joined, np.uint8), offsets(stops - starts))
