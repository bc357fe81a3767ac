"""Numbers filed under keys, in as few bits as the largest needs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from classifier.core.checks import require, require_array, require_starts

_PART = 1 << 20


class Index(NamedTuple):
    """The entries of key k are those from place `starts[k]` to `starts[k + 1]`, in rising order."""

    starts: np.ndarray  # uint32
    words: np.ndarray  # uint32. The entries, end to end, and a word to spare.
    bits: np.ndarray  # One number: an entry's width.

    @classmethod
    def blank(cls, starts: np.ndarray, bound: int) -> "Index":
        """For entries below `bound`."""
        bits = max(bound - 1, 1).bit_length()
        return cls(starts, np.zeros(_words(int(starts[-1]), bits), np.uint32), np.array([bits], np.uint64))

    def entries(self) -> Iterator[np.ndarray]:
        """All of them, a part at a time."""
        for first in range(0, self.starts[-1], _PART):
            places = np.arange(first, min(first + _PART, self.starts[-1]), dtype=np.uint64)
            yield read_entry(self.words, places * self.bits[0], self.bits[0])

    def check(self, part: str, keys: int | None, allowed: np.ndarray) -> None:
        """`allowed` marks the numbers that may be entries."""
        require(len(require_starts(self.starts, part, keys, self.starts[-1], 0, np.uint32)), part)
        bits = int(require_array(self.bits, part, np.uint64, 1)[0])
        require(1 <= bits < 32, part)
        require_array(self.words, part, np.uint32, _words(int(self.starts[-1]), bits))
        require(all(each.max() < len(allowed) and allowed[each].all() for each in self.entries()), part)


def read_entry(words: np.ndarray, bit: Any, bits: Any) -> Any:
    """The entry that starts at `bit`, or an array of them. Kernels compile this too."""
    one, word = np.uint64(1), bit >> np.uint64(5)
    both = np.uint64(words[word]) | np.uint64(words[word + one]) << np.uint64(32)
    return np.int64(both >> (bit & np.uint64(31)) & (one << bits) - one)


def _words(entries: int, bits: int) -> int:
    return entries * bits // 32 + 2
