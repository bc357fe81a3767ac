"""The n-grams of many strings at once, and the compiled loops that compare them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from classifier.compiled.jit import kernel
from classifier.core.ragged import offsets

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LANES = 32  # Representatives that are compared side by side.
_ALL_SET = np.uint64(2**64 - 1)


class Grams(NamedTuple):
    """String i has `keys[starts[i] : starts[i + 1]]`."""

    keys: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str], *patterns: str) -> "Grams":
        """A 64-bit hash of the letters under each pattern's 1s, wherever the pattern fits."""
        letters = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        room = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(letters))
        keys = np.tile(np.arange(1, len(patterns) + 1, dtype=np.uint64), (len(letters), 1))
        for column, pattern in zip(keys.T, patterns, strict=True):
            for place in (place for place, mark in enumerate(pattern) if mark == "1"):
                column *= _MIXER
                column[: len(letters[place:])] += letters[place:]
        spans = np.array([len(pattern) for pattern in patterns])
        counts = np.maximum(lengths[:, None] - spans + 1, 0).sum(axis=1)
        return cls(keys[room[:, None] >= spans], offsets(counts))

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def numbered(self, vocabulary: np.ndarray) -> "Grams":
        """Each key as its place in a sorted vocabulary, or as the place after the last."""
        places = np.searchsorted(vocabulary, self.keys)
        known = np.append(vocabulary, np.uint64(0))[places] == self.keys
        return Grams(np.where(known, places, len(vocabulary)), self.starts)


class Postings(NamedTuple):
    """For each n-gram of a vocabulary, the representatives that have it, and its weight in them."""

    starts: np.ndarray
    representatives: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, owners: np.ndarray, vocabulary: int) -> "Postings":
        """From (n-gram, representative) pairs. A weight is how often the pair occurs."""
        pairs, counts = np.unique(keys << 32 | owners, return_counts=True)
        starts = np.searchsorted(pairs >> 32, np.arange(vocabulary + 2))
        return cls(starts, pairs.astype(np.uint32), counts.astype(np.float64))


def shared_weight(postings: Postings, strings: Grams, representatives: int) -> np.ndarray:
    """For each string and representative, the summed weight of the distinct n-grams in both."""
    out = np.zeros((len(strings.counts), representatives))
    _add_weights(postings, strings, np.full(len(postings.starts), -1), out)
    return out


def longest_common(representatives: Grams, strings: Grams, vocabulary: int) -> np.ndarray:
    """For each string and representative, the length of their longest common subsequence."""
    out = np.zeros((len(strings.counts), len(representatives.counts)))
    # Only the n-grams in hand get a row of masks, which keeps them in the cache. Row 0 stays empty.
    slots, masks = np.zeros(vocabulary + 1, np.uint16), np.zeros((64 * _LANES + 1, _LANES), np.uint64)
    carries, state = np.zeros((len(strings.keys), _LANES), bool), np.empty(_LANES, np.uint64)
    by_length = np.argsort(-representatives.counts, kind="stable")
    for first in range(0, len(by_length), _LANES):
        group = by_length[first : first + _LANES]
        _add_subsequences(representatives, strings, group, slots, masks, carries, state, out)
    return out


@kernel
def _add_weights(postings: Postings, strings: Grams, last_seen: Any, out: Any) -> None:
    for string in range(len(out)):
        row = out[string]
        for key in strings.keys[strings.starts[string] : strings.starts[string + 1]]:
            if last_seen[key] != string:
                last_seen[key] = string
                for entry in range(np.uint64(postings.starts[key]), np.uint64(postings.starts[key + 1])):
                    row[postings.representatives[entry]] += postings.weights[entry]


@kernel
def _add_subsequences(
    representatives: Grams,
    strings: Grams,
    group: Any,
    slots: Any,
    masks: Any,
    carries: Any,
    state: Any,
    out: Any,
) -> None:
    """Hyyrö's bit-parallel recurrence, on 64 positions of each representative in the group at a time.

    A zero bit of `state` marks a position at which the subsequence grows. `group` starts with its longest.
    """
    keys, starts = representatives
    for top in range(0, starts[group[0] + 1] - starts[group[0]], 64):
        used = 0
        for lane, member in enumerate(group):
            for bit, key in enumerate(keys[starts[member] + top : starts[member + 1]][:64]):
                if not slots[key]:
                    slots[key] = used = used + 1
                masks[slots[key], lane] |= np.uint64(1) << np.uint64(bit)
        for string in range(len(out)):
            for lane in range(len(state)):
                state[lane] = _ALL_SET
            for position in range(strings.starts[string], strings.starts[string + 1]):
                mask, carry = masks[slots[strings.keys[position]]], carries[position]
                for lane in range(len(state)):
                    before = state[lane]
                    matched = before & mask[lane]
                    total = before + matched + np.uint64(carry[lane] & (top > 0))
                    carry[lane] = (matched | (before & ~total)) >> np.uint64(63)
                    state[lane] = total | (before ^ matched)
            for lane, member in enumerate(group):
                out[string, member] += _count_bits(~state[lane])  # type: ignore[call-arg]
        for member in group:
            for key in keys[starts[member] + top : starts[member + 1]][:64]:
                slots[key] = 0
        for slot in range(used + 1):
            for lane in range(len(state)):
                masks[slot, lane] = 0


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])
