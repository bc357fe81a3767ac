"""How alike two strings are. The built-in similarities reach at most 1."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from classifier.core.layout import SEED_CLASSES
from classifier.core.ragged import offsets
from classifier.errors import InputError
from classifier.strings.grams import Grams, Postings, longest_common, shared_weight
from classifier.strings.representatives import evenly

Rows = Callable[[Sequence[str]], np.ndarray]
"""Gives each string's similarity to every representative."""

_MEMBERS_COMPARED = 10
_MEMBERS_POOLED = 100


class Similarity(ABC):
    @abstractmethod
    def against(self, representatives: Sequence[str]) -> Rows:
        """Prepare the representatives once, for any number of comparisons."""

    def against_families(self, families: Sequence[Sequence[str]]) -> tuple[Rows, np.ndarray]:
        """The same for whole families, and their similarities to each other: means over some members."""
        samples = [evenly(family, _MEMBERS_COMPARED) for family in families]
        members = [member for sample in samples for member in sample]
        rows = partial(_family_means, self.against(members), offsets(list(map(len, samples))))
        return rows, np.array([rows(sample).mean(axis=0) for sample in samples])

    def __call__(self, first: str, second: str) -> float:
        return float(self.against([second])([first])[0, 0])


def _family_means(rows: Rows, starts: np.ndarray, strings: Sequence[str]) -> np.ndarray:
    return np.add.reduceat(rows(strings), starts[:-1], axis=1) / np.diff(starts)


@dataclass(frozen=True)
class _NGrams(Similarity):
    """What two strings share, padded with a space at each end, over the longer one's n-gram count."""

    n: int = 2

    def __post_init__(self) -> None:
        if not isinstance(self.n, Integral) or self.n < 1:
            raise InputError(f"An n-gram has at least one letter, so n cannot be {self.n!r}.")

    @abstractmethod
    def _counter(self, representatives: Grams, vocabulary: int) -> Callable[[Grams], np.ndarray]: ...

    def against(self, representatives: Sequence[str]) -> Rows:
        grams = self._grams(representatives)
        vocabulary = np.unique(grams.keys)
        count = self._counter(grams.numbered(vocabulary), len(vocabulary))
        return partial(self._rows, vocabulary, count, np.maximum(grams.counts, 1.0))

    def _rows(self, vocabulary: np.ndarray, count: Any, sizes: np.ndarray, strings: Sequence[str]) -> Any:
        grams = self._grams(strings).numbered(vocabulary)
        return count(grams) / np.maximum(grams.counts[:, None], sizes)

    def _grams(self, strings: Sequence[str]) -> Grams:
        return Grams.of([f" {string} " for string in strings], "1" * self.n)


class CommonNGrams(_NGrams):
    """The distinct n-grams in common."""

    def _counter(self, representatives: Grams, vocabulary: int) -> Callable[[Grams], np.ndarray]:
        postings = Postings.of(representatives.keys, representatives.owners, vocabulary)
        postings.weights[:] = 1
        return partial(shared_weight, postings, representatives=len(representatives.counts))


class Kondrak(_NGrams):
    """The longest common subsequence of the two lists of n-grams."""

    def _counter(self, representatives: Grams, vocabulary: int) -> Callable[[Grams], np.ndarray]:
        return partial(longest_common, representatives, vocabulary=vocabulary)


@dataclass(frozen=True)
class SpacedSeeds(Similarity):
    """The cosine between sets of spaced seeds, in which seeds that few representatives have weigh more.

    A pattern's 1s mark the letters that count. Letters of one class count as equal.
    """

    patterns: tuple[str, ...] = ("110111", "1011011")
    classes: tuple[str, ...] = SEED_CLASSES

    def __post_init__(self) -> None:
        if not self.patterns or any(pattern[:1] != "1" or pattern.strip("01") for pattern in self.patterns):
            raise InputError(f"Patterns are 1s and 0s, such as ('1101', '11'), and not {self.patterns!r}.")

    def against(self, representatives: Sequence[str]) -> Rows:
        return self._pooled([[string] for string in representatives])[0]

    def against_families(self, families: Sequence[Sequence[str]]) -> tuple[Rows, np.ndarray]:
        """A family has each seed by the square root of the number of its members with that seed."""
        from scipy.sparse import csr_array

        rows, postings = self._pooled([evenly(family, _MEMBERS_POOLED) for family in families])
        seeds = csr_array(postings[::-1], shape=(len(postings.starts) - 1, len(families)))
        return rows, (seeds.T @ seeds).toarray()

    def _pooled(self, families: Sequence[Sequence[str]]) -> tuple[Rows, Postings]:
        grams = self._grams([member for family in families for member in family])
        vocabulary, keys = np.unique(grams.keys, return_inverse=True)
        members = Postings.of(keys, grams.owners, len(vocabulary))
        family_of = np.repeat(np.arange(len(families)), list(map(len, families)))
        keys = np.repeat(np.arange(len(vocabulary) + 1), np.diff(members.starts))
        starts, owners, counts = Postings.of(keys, family_of[members.representatives], len(vocabulary))
        spread = np.diff(starts)
        rarity = np.log1p(len(families) / np.maximum(spread, 1))
        weights = np.sqrt(counts) * np.repeat(rarity, spread)
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        lookup = Postings(starts, owners, weights * np.repeat(rarity, spread))
        return partial(self._rows, vocabulary, rarity, lookup, len(families)), Postings(
            starts, owners, weights
        )

    def _rows(
        self, vocabulary: Any, rarity: Any, lookup: Postings, width: int, strings: Sequence[str]
    ) -> Any:
        grams = self._grams(strings)
        seeds, keys = np.unique(grams.keys, return_inverse=True)
        own = Postings.of(keys, grams.owners, len(seeds))
        places = Grams(seeds, grams.starts).numbered(vocabulary).keys
        squares = np.repeat(rarity[places] ** 2, np.diff(own.starts[:-1]))
        norms = np.sqrt(np.bincount(own.representatives, squares, len(strings)))
        return (
            shared_weight(lookup, Grams(places[keys], grams.starts), width) / np.maximum(norms, 1e-9)[:, None]
        )

    def _grams(self, strings: Sequence[str]) -> Grams:
        table = {ord(letter): letters[0] for letters in self.classes for letter in letters}
        return Grams.of([string.translate(table) for string in strings], *self.patterns)


@dataclass(frozen=True)
class GlobalAlignment(Similarity):
    """The best end-to-end score, over the larger of the two strings' scores with themselves.

    `matrix` is one of Biopython's substitution matrices, or its name. A gap of n letters costs
    `gap_open + n * gap_extend`.
    """

    matrix: Any = "BLOSUM62"
    gap_open: float = 11
    gap_extend: float = 1

    def against(self, representatives: Sequence[str]) -> Rows:
        from Bio.Align import PairwiseAligner, substitution_matrices

        aligner = PairwiseAligner(
            substitution_matrix=substitution_matrices.load(self.matrix)
            if isinstance(self.matrix, str)
            else self.matrix,
            open_gap_score=-self.gap_open - self.gap_extend,
            extend_gap_score=-self.gap_extend,
        )
        return partial(self._rows, aligner, *self._read(aligner, representatives))

    def _rows(self, aligner: Any, others: list[str], their_best: Any, strings: Sequence[str]) -> np.ndarray:
        strings, best = self._read(aligner, strings)
        scores = _each_pair(lambda a, b: aligner.score(a, b) if a and b else 0, others, strings)
        return scores / np.maximum(best[:, None], their_best)

    def _read(self, aligner: Any, strings: Sequence[str]) -> tuple[list[str], np.ndarray]:
        """The strings in the matrix's alphabet, and their scores with themselves."""
        matrix = aligner.substitution_matrix
        foreign = set().union(*strings) - set(matrix.alphabet)
        table = {ord(letter): "X" for letter in foreign if letter.isupper() and "X" in matrix.alphabet}
        if refused := sorted(letter for letter in foreign if ord(letter) not in table):
            raise InputError(
                f"The substitution matrix has no {refused[0]!r}, only {''.join(matrix.alphabet)}."
            )
        strings = [string.translate(table) for string in strings]
        own = {letter: matrix[letter, letter] for letter in matrix.alphabet}
        return strings, np.array([max(sum(map(own.__getitem__, string)), 1.0) for string in strings])


@dataclass(frozen=True)
class Function(Similarity):
    """The user's own function of two strings."""

    function: Callable[[str, str], float]

    def against(self, representatives: Sequence[str]) -> Rows:
        return partial(_each_pair, self.function, representatives)


def _each_pair(function: Any, representatives: Sequence[str], strings: Sequence[str]) -> np.ndarray:
    values = np.array([function(string, other) for string in strings for other in representatives], float)
    if not np.isfinite(values).all():
        raise InputError("The similarity function must return a finite number for every pair of strings.")
    return values.reshape(len(strings), len(representatives))


def similarity_of(choice: str | Callable[[str, str], float], n: int = 2) -> Similarity:
    """A similarity from its name, or from a function of two strings."""
    if callable(choice):
        return choice if isinstance(choice, Similarity) else Function(choice)
    named = {
        "common": CommonNGrams(n),
        "kondrak": Kondrak(n),
        "alignment": GlobalAlignment(),
        "seeds": SpacedSeeds(),
    }
    if choice not in named:
        raise InputError(f"There is no similarity {choice!r}. Choose from {', '.join(named)}.")
    return named[choice]
