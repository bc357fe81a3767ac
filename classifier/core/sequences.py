"""Many sequences in one array, and the alphabets that read them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from classifier.core.checks import require, require_array, require_starts
from classifier.core.ragged import offsets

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


class Sequences(NamedTuple):
    letters: np.ndarray  # UTF-8.
    starts: np.ndarray

    @classmethod
    def of(cls, texts: list[str]) -> "Sequences":
        encoded = list(map(str.encode, texts))
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets(list(map(len, encoded))))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def text(self, number: int) -> str:
        return str(self.letters.data[self.starts[number] : self.starts[number + 1]], "utf-8", "replace")

    def texts(self, which: np.ndarray | None = None) -> list[str]:
        which, letters = np.arange(self.size) if which is None else which, self.letters.data
        bounds = zip(self.starts[which].tolist(), self.starts[which + 1].tolist(), strict=True)
        return [str(letters[start:stop], "utf-8", "replace") for start, stop in bounds]

    def coded(self, table: np.ndarray) -> np.ndarray:
        """The letters in an `alphabet`. Indexing would first make eight bytes of each."""
        return np.frombuffer(self.letters.tobytes().translate(table.tobytes()), np.uint8)

    def take(self, which: np.ndarray) -> "Sequences":
        return self.cut(self.starts[which], self.starts[which + 1])

    def run(self, start: int, stop: int) -> "Sequences":
        """Without a copy of the letters."""
        starts = self.starts[start : stop + 1]
        return Sequences(self.letters[starts[0] : starts[-1]], starts - starts[0])

    def cut(self, starts: np.ndarray, stops: np.ndarray) -> "Sequences":
        """New sequences from ranges of `letters`."""
        letters = self.letters.data
        joined = b"".join(letters[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True))
        return Sequences(np.frombuffer(joined, np.uint8), offsets(stops - starts))

    def check(
        self, part: str, count: int | None, lowest: int = 0, highest: int = 255, shortest: int = 1
    ) -> np.ndarray:
        """Of a stored model. Returns the lengths."""
        letters = require_array(self.letters, part, np.uint8, None)
        require(letters.min(initial=lowest) >= lowest and letters.max(initial=0) <= highest, part)
        return require_starts(self.starts, part, count, len(letters), shortest)
