"""A number for each sequence that depends on nothing else."""

import numpy as np

from classifier.compiled.jit import kernel
from classifier.core.sequences import Sequences

_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def fingerprints(sequences: Sequences) -> np.ndarray:
    out = np.zeros(sequences.size, np.uint64)
    _hash(sequences, out)
    return out


def lots(prints: np.ndarray, purpose: int) -> np.ndarray:
    """A draw from 0 to 1 for each fingerprint. Adding proteins to a reference then changes no other's lot."""
    mixed = prints + np.full(1, purpose, np.uint64) * np.uint64(0x9E3779B97F4A7C15)  # SplitMix64.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**53


@kernel
def _hash(sequences: Sequences, out: np.ndarray) -> None:
    for sequence in range(len(out)):
        state = _FNV_BASIS
        for letter in sequences.letters[sequences.starts[sequence] : sequences.starts[sequence + 1]]:
            state = (state ^ np.uint64(letter)) * _FNV_PRIME
        out[sequence] = state
