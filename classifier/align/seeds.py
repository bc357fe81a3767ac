"""Spaced seeds: short patterns over a reduced alphabet, which relatives tend to share."""

from typing import NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import Given, kernel
from classifier.core.layout import LANES, SEED_CLASSES
from classifier.core.sequences import CODE, LETTERS, UNKNOWN, Sequences, alphabet

SEED_CLASS = alphabet(SEED_CLASSES)
SEED_BASE = len(SEED_CLASSES)
NO_SEED = -1

# For each class, in order, a letter of the three other classes that most often take its place.
_LIKELIEST = "EAD KDA AEK AIL ADK KDA LAF IFA LIA FLA AKE KGI"
_SUBSTITUTES = SEED_CLASS[[list(letters.encode()) for letters in _LIKELIEST.split()]].astype(np.int32)
_MASK = ord("X")
_WINDOW = 16
_MOST_EQUAL_PAIRS = 30  # Of a window's 120 pairs. Ordinary protein has about 8.
_LONGEST_PERIOD = 12
_REPEAT_SCORE = 28  # A residue gains 2 if it repeats the one a period before, and loses 3 if not.


def pattern_offsets(pattern: str) -> np.ndarray:
    return np.array([offset for offset, mark in enumerate(pattern) if mark == "1"])


def masked(sequences: Sequences) -> Sequences:
    """With X for runs of few letters and for short tandem repeats, which match unrelated proteins."""
    letters = sequences.letters.copy()
    _mask_runs(sequences, np.zeros(LETTERS, np.int64), letters)
    _mask_repeats(sequences, np.pad(sequences.letters, (LANES, 0)).view(np.int8), letters)
    return Sequences(letters, sequences.starts)


def seed_keys(sequences: Sequences, pattern: str) -> np.ndarray:
    """The number of the seed that starts at each residue, or NO_SEED."""
    keys = np.zeros(len(sequences.letters), np.int32)
    _read_seeds(sequences, pattern_offsets(pattern), sequences.coded(SEED_CLASS), keys)
    return keys


def similar_seeds(keys: np.ndarray, pattern: str, substitutes: int) -> np.ndarray:
    """A row for each seed: itself, and those with one residue replaced by a likely substitute."""
    variants = [keys[:, None]]
    for place in SEED_BASE ** np.arange(pattern.count("1") if substitutes else 0, dtype=np.int32):
        own = keys // place % SEED_BASE
        changed = keys[:, None] + (_SUBSTITUTES[own, :substitutes] - own[:, None]) * place
        variants.append(np.where(keys[:, None] == NO_SEED, NO_SEED, changed))
    return np.hstack(variants)


class Buckets(NamedTuple):
    """Each sequence's sampled seeds, hashed to the keys of an index."""

    keys: np.ndarray
    starts: np.ndarray


def seed_buckets(sequences: Sequences, pattern: str, buckets: int) -> Buckets:
    """The same half of all seeds is kept everywhere, so what two proteins share is halved, not quartered."""
    keys, starts = seed_keys(sequences, pattern), np.zeros_like(sequences.starts)
    _sample(sequences, buckets, keys, starts)
    return Buckets(keys[: starts[-1]].copy(), starts)


@kernel
def _mask_runs(sequences: Sequences, counts: np.ndarray, out: np.ndarray) -> None:
    letters, starts = sequences
    for sequence in range(len(starts) - 1):
        for code in range(LETTERS):
            counts[code] = 0
        pairs = 0
        for position in range(starts[sequence], starts[sequence + 1]):
            first = position - _WINDOW + 1
            entering = CODE[letters[position]]
            pairs += counts[entering]
            counts[entering] += entering != UNKNOWN
            if first >= starts[sequence]:
                if pairs > _MOST_EQUAL_PAIRS:
                    for inside in range(first, position + 1):
                        out[inside] = _MASK
                leaving = CODE[letters[first]]
                counts[leaving] -= leaving != UNKNOWN
                pairs -= counts[leaving]


@kernel
def _mask_repeats(sequences: Sequences, padded: np.ndarray, out: np.ndarray) -> None:
    """Each lane follows one period. `padded` has LANES more letters in front."""
    zero = simd.splat(0, simd.load(padded, 0))
    gain, loss, cap = simd.splat(2, zero), simd.splat(-3, zero), simd.splat(_REPEAT_SCORE, zero)
    periods = simd.splat(LANES, zero) - simd.lane_numbers(zero)
    periods = simd.where_greater(gain, periods, simd.splat(LANES, zero), periods)  # A period of 1 is a run.
    for sequence in range(len(sequences.starts) - 1):
        start, scores = sequences.starts[sequence], zero
        for position in range(start, sequences.starts[sequence + 1]):
            change = simd.load(padded, position) - simd.splat(padded[position + LANES], zero)
            step = simd.where_greater(simd.maximum(change, zero - change), zero, loss, gain)
            longest = simd.splat(min(position - start, _LONGEST_PERIOD), zero)
            scores = simd.maximum(scores + simd.where_greater(periods, longest, loss, step), zero)
            scores = simd.where_greater(scores, cap, cap, scores)
            period = np.int64(simd.largest(simd.where_greater(cap, scores, zero, periods)))
            if period:
                for inside in range(max(position - period - _WINDOW, start), position + 1):
                    out[inside] = _MASK


@kernel
def _read_seeds(sequences: Sequences, places: np.ndarray, classes: Given, keys: np.ndarray) -> None:
    for sequence in range(len(sequences.starts) - 1):
        start, stop = sequences.starts[sequence], sequences.starts[sequence + 1]
        count = max(stop - start - places[-1], 0)
        own = keys[start:stop]
        for place in places:
            shifted = classes[start + place :]
            for i in range(count):
                unusable = (own[i] == NO_SEED) | (shifted[i] == SEED_BASE)
                own[i] = NO_SEED if unusable else own[i] * SEED_BASE + shifted[i]
        for i in range(count, stop - start):
            own[i] = NO_SEED


@kernel
def _sample(sequences: Sequences, buckets: int, keys: np.ndarray, starts: np.ndarray) -> None:
    kept = 0
    for sequence in range(len(starts) - 1):
        for position in range(sequences.starts[sequence], sequences.starts[sequence + 1]):
            key = keys[position]
            mixed = (key * 0x9E3779B1) & 0xFFFFFFFF  # Fibonacci hashing: the high bits are well mixed.
            keys[kept] = ((mixed & 0x7FFFFFFF) * buckets) >> 31
            kept += (key != NO_SEED) & (mixed >> 31 == 0)
        starts[sequence + 1] = kept
