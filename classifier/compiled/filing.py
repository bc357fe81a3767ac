"""Making an index, and reading it in kernels."""

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import Given, helper, kernel
from classifier.core.index import Index, read_entry

entry_at = helper(read_entry)

_AHEAD = 16  # Keys whose lists are on their way from memory.
_LINE = 16  # Words in a cache line.


def invert(keys: np.ndarray, starts: np.ndarray, size: int) -> Index:
    """From each item's keys, which are below `size`, to each key's items. A repeated key counts once."""
    lists, starts = np.zeros((size + 1, 2), np.uint32), starts.astype(np.int32, copy=False)
    _file(keys, starts, lists[1:], np.zeros(0, np.uint32), 0)
    index = Index.blank(lists[:, 0].cumsum(dtype=np.uint32), len(starts) - 1)
    lists[:, 0], lists[:, 1] = index.starts, 0
    _file(keys, starts, lists, index.words, int(index.bits[0]))
    return index


@kernel
def _file(keys: Given, starts: Given, lists: np.ndarray, words: np.ndarray, bits: int) -> None:
    """`lists` has each key's next place, and its last item from 1. With no `bits`, this only counts."""
    for item in range(len(starts) - 1):
        for place in range(starts[item], starts[item + 1]):
            simd.prefetch(lists, 2 * keys[min(place + 2 * _AHEAD, len(keys) - 1)])
            simd.prefetch(words, lists[keys[min(place + _AHEAD, len(keys) - 1)], 0] * bits >> 5)
            own = lists[keys[place]]
            if own[1] != item + 1:
                word, shift = divmod(own[0] * bits, 32)
                own[0], own[1] = own[0] + 1, item + 1
                if bits:
                    words[word] |= item << shift & 0xFFFFFFFF
                    words[word + 1] |= item << shift >> 32


@helper
def bits_of(index: Index, keys: np.ndarray, place: int) -> tuple[np.uint64, np.uint64]:
    """Where the entries of one of `keys` start and stop. Those of the next keys are asked for meanwhile,
    since each step of a look-up misses the cache."""
    (starts, words, _), bits, last = index, np.int64(index.bits[0]), len(keys) - 1
    simd.prefetch(starts, keys[min(place + 2 * _AHEAD, last)])
    coming = keys[min(place + _AHEAD, last)]
    for word in range(starts[coming] * bits >> 5 & -_LINE, (starts[coming + 1] * bits >> 5) + 2, _LINE):
        simd.prefetch(words, word)
    return np.uint64(starts[keys[place]] * bits), np.uint64(starts[keys[place] + 1] * bits)
