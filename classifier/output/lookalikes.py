"""Groups of nearly identical proteins, such as one gene in several strains, found without aligning them.

A sketch deals a protein's words of seven residues into bins by their hash, and keeps the least of each
bin. Two proteins agree in a bin about as often as they share a word: in 31% of the bins at 90% identity,
and in 12% at 80%.
"""

import numpy as np

from classifier.core.ragged import expand, offsets

BINS = 32
_WORD = 7
_EMPTY = np.uint32(0xFFFF_FFFF)
_MIXER = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2**64 over the golden ratio.
_LEAST_SHARE, _LEAST_BINS = 0.17, 3  # That must agree.
_LEAST_LENGTH = 0.8  # Of the longer one. A fragment may truly lack a domain.
_PROBES = 16  # Bins in which pairs are looked for. At 90%, two differ in all of them once in 400 times.
_SLICE = 50_000  # Pairs compared at a time.


def sketch(sequences: list[str]) -> np.ndarray:
    """A row of `BINS` for each."""
    bounds = offsets(list(map(len, sequences)))
    owner, start = expand(bounds[:-1], np.maximum(bounds[1:] - _WORD + 1, bounds[:-1]))
    text = "".join(sequences).encode() + bytes(8)
    words = np.ndarray(bounds[-1], "<u8", text, strides=(1,))[start] << np.uint64(64 - 8 * _WORD)
    hashes = words * _MIXER
    hashes = (hashes ^ hashes >> np.uint64(29)) * _MIXER
    sketches = np.full(len(sequences) * BINS, _EMPTY)
    bins = (hashes >> np.uint64(59)).astype(np.int64)
    np.minimum.at(sketches, owner * BINS + bins, (hashes >> np.uint64(27)).astype(np.uint32))
    return sketches.reshape(-1, BINS)


def group(sketches: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A number for each protein, which it shares with its lookalikes and with theirs."""
    from scipy.sparse import coo_array  # Slow to import.
    from scipy.sparse.csgraph import connected_components

    groups = np.arange(len(sketches))
    for probe in range(_PROBES):
        # Those with one word in this bin stand together, by length, and each is tried with the next.
        words = np.array(sketches[:, probe])
        order = np.argsort(
            words.astype(np.uint64) << np.uint64(32) | lengths.astype(np.uint64), kind="stable"
        )
        a, b = order[:-1], order[1:]
        new = (words[a] == words[b]) & (words[a] != _EMPTY) & (groups[a] != groups[b])
        a, b = (side[new & (lengths[a] >= _LEAST_LENGTH * lengths[b])] for side in (a, b))
        alike = np.zeros(len(a), bool)
        for start in range(0, len(a), _SLICE):
            some = slice(start, start + _SLICE)
            alike[some] = _alike(sketches[a[some]], sketches[b[some]])
        pairs = coo_array((alike[alike], (groups[a[alike]], groups[b[alike]])), shape=(len(groups),) * 2)
        groups = connected_components(pairs, directed=False)[1][groups]
    return groups


def lacking(groups: np.ndarray, proteins: np.ndarray, families: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of pairs of a protein and a family, those that only its lookalikes have, in order of protein."""
    span = int(families.max(initial=0)) + 1
    holder, family = np.divmod(np.unique(groups[proteins].astype(np.int64) * span + families), span)
    protein, place = expand(holder.searchsorted(groups), holder.searchsorted(groups, "right"))
    expected = protein * span + family[place]
    return np.divmod(np.setdiff1d(expected, proteins.astype(np.int64) * span + families, True), span)


def _alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    filled = np.minimum(first, second) != _EMPTY
    agreeing = np.count_nonzero((first == second) & filled, axis=1)
    return agreeing >= np.maximum(_LEAST_SHARE * np.count_nonzero(filled, axis=1), _LEAST_BINS)
