"""The tests by which `hmmsearch` drops a pair, whatever it would score: its answers depend on them.

They weed out matches that owe much to composition. HMMER's Viterbi filter, which seldom decides, is left out.
"""

from typing import NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import helper
from classifier.compiled.simd import load, maximum, splat, store
from classifier.core.sequences import UNKNOWN
from classifier.profiles.forward import ODDS, STRIPE, Room, Task, moves
from classifier.profiles.library import NULL, WIDTH, Library

_UNGAPPED_P, _FORWARD_P = 0.02, 1e-5
_BEYOND_DOUBT = 2.0**16  # Here HMMER's ungapped score overflows its byte, and passes.
_LOOPS = 3 / np.log(2)  # The bits that it takes for staying in the background.
_STRETCH = 8  # A biased stretch is expected to be the profile's length over this,
_BIASED_START = 0.001  # and seldom at the start.


class Filters(NamedTuple):
    """For each profile."""

    odds: np.ndarray  # Of each letter, in its composition.
    ungapped: np.ndarray  # The bits that are needed.
    forward: np.ndarray

    @classmethod
    def of(cls, library: Library, sensitive: bool) -> "Filters":
        """A sensitive search has none, like `hmmsearch --max`."""
        location, slope = library.statistics.astype(float).transpose(2, 1, 0)
        eased = np.inf if sensitive else 0
        return cls(
            np.insert(library.compositions / NULL, UNKNOWN, 1, axis=1),
            location[0] - np.log(-np.log1p(-_UNGAPPED_P)) / slope[0] - eased,
            location[-1] - np.log(_FORWARD_P) / slope[-1] - eased,
        )


@helper
def null_bits(length: int) -> float:
    """Of the null model's choice of a length."""
    return length * np.log2(length / (length + 1)) - np.log2(length + 1)


@helper
def passes_filters(
    codes: np.ndarray, bits: float, filters: Filters, profile: int, columns: int, task: Task, room: Room
) -> bool:
    """`bits` is Forward's score with the loaded profile."""
    bias = _bias_bits(codes, filters.odds[profile], columns)
    if bits - bias < filters.forward[profile]:
        return False
    return _ungapped_bits(codes, columns, task, room) - max(bias, 0) >= filters.ungapped[profile]


@helper
def _bias_bits(codes: np.ndarray, odds: np.ndarray, columns: int) -> float:
    """Of a model that switches between the background and the profile's composition."""
    enter, leave = 1 / (len(codes) + 1), 1 / (columns / _STRETCH + 1)
    plain, biased, bits = 1 - _BIASED_START, _BIASED_START * odds[codes[0]], 0.0
    for code in codes[1:]:
        plain, biased = (
            plain * (1 - enter) + biased * leave,
            (plain * enter + biased * (1 - leave)) * odds[code],
        )
        if biased > _BEYOND_DOUBT:
            plain, biased, bits = plain / biased, 1.0, bits + np.log2(biased)
    return bits + np.log2(plain + biased)


@helper
def _ungapped_bits(codes: np.ndarray, columns: int, task: Task, room: Room) -> float:
    """The best set of ungapped stretches: HMMER's MSV score."""
    (leave, _, onward), row, size = moves(task), room.row, task.stripes * WIDTH
    zero, entry, after = splat(0, load(row, 0)), leave * 2 / (columns * (columns + 1)), 0.0
    for at in range(0, size, WIDTH):
        store(row, at, zero)
    for code in codes:
        begin, earlier, best = splat(max(after, 1) * entry, zero), simd.move_up(load(row, size - WIDTH)), zero
        for stripe in range(task.stripes):
            match = maximum(earlier, begin) * load(room.profile, stripe * STRIPE + (ODDS + code) * WIDTH)
            earlier, best = load(row, stripe * WIDTH), maximum(best, match)
            store(row, stripe * WIDTH, match)
        if simd.largest(best) > _BEYOND_DOUBT:
            return np.inf
        after = max(after, simd.largest(best) * onward)
    return np.log2(after * leave) - _LOOPS - null_bits(len(codes))
