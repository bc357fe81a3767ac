"""The pairs of query and profile that are worth a full score."""

from typing import NamedTuple

import numpy as np

from classifier.align.seeds import masked
from classifier.compiled import simd
from classifier.compiled.jit import Given, kernel
from classifier.core.layout import LANES
from classifier.core.ragged import expand
from classifier.core.sequences import CODE, LETTERS, Sequences
from classifier.profiles.extensions import Effort, sketches_of
from classifier.profiles.index import column_starts
from classifier.profiles.library import Library
from classifier.profiles.scan import shortlist
from classifier.profiles.tables import Tables

# `profiles` is for each million columns of the library, and for a first million besides.
_EFFORT = {
    False: Effort(substitutes=0, window=46, floor=32, profiles=150),
    True: Effort(substitutes=1, window=45, floor=30, profiles=400),
}
_SLACK = {False: 18, True: 24}  # Bits by which a chain may fall short of the threshold.
_PIECE, _PIECE_OVERLAP = 800, 60  # Each piece of a long query has a shortlist of its own.
_JUMP = 14  # Half bits, to change diagonal.
_ROWS = 4  # Between chances to do so.
_PLENTY = 30_000  # A chain ends here, short of what 16 bits hold.


class _Seeded(NamedTuple):
    """In order of profile."""

    codes: np.ndarray
    starts: np.ndarray  # Of each pair's query.
    stops: np.ndarray
    profile: np.ndarray
    diagonal: np.ndarray


def find_candidates(
    library: Library, queries: Sequences, needed: np.ndarray, sensitive: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Queries and profiles, perhaps twice. `needed` is the bits that a domain of each profile needs."""
    query, profile, diagonal = _seeded(library, queries, _EFFORT[sensitive])
    pairs = _Seeded(queries.coded(CODE), queries.starts[query], queries.starts[query + 1], profile, diagonal)
    scores = np.zeros(len(query) + LANES, np.int16)
    _chain(pairs, library.profiles, column_starts(library.profiles.centres), scores)
    # HMMER's score pays for where the alignment starts in the query, and starts and ends in the profile.
    bits = scores[:-LANES] / 2 - np.log2(queries.lengths[query] * library.lengths[profile].astype(float) ** 2)
    kept = bits >= needed[profile] - _SLACK[sensitive]
    return query[kept], profile[kept]


def _seeded(
    library: Library, queries: Sequences, effort: Effort
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    assert library.lookup
    counts = np.maximum(-(-(queries.lengths - _PIECE_OVERLAP) // _PIECE), 1)
    owner, number = expand(np.zeros_like(counts), counts)
    starts = queries.starts[owner] + number * _PIECE
    pieces = masked(queries).cut(
        starts, np.minimum(starts + _PIECE + _PIECE_OVERLAP, queries.starts[owner + 1])
    )
    centres, nothing = library.profiles.centres, np.zeros(library.size, bool)
    sketches = sketches_of(library.lookup, centres, np.arange(library.size, dtype=np.int32), nothing)
    effort = effort._replace(profiles=int(effort.profiles * (1 + len(centres.letters) / 1e6)))
    profiles, diagonals, _ = shortlist(pieces, sketches, library.lookup.seeds, effort)
    piece, place = np.nonzero(profiles >= 0)
    order = np.argsort(profiles[piece, place].astype(np.min_scalar_type(library.size)), kind="stable")
    piece, place = piece[order], place[order]
    return owner[piece], profiles[piece, place], diagonals[piece, place] - number[piece] * _PIECE


@kernel
def _chain(pairs: _Seeded, profiles: Tables, starts: Given, out: np.ndarray) -> None:
    """The best chain of ungapped stretches within LANES diagonals of the seed's, in half bits."""
    zero = simd.splat(0, simd.load(out, 0))
    for pair in range(len(pairs.profile)):
        profile, codes = pairs.profile[pair], pairs.codes[pairs.starts[pair] : pairs.stops[pair]]
        width, origin = starts[profile + 1] - starts[profile], starts[profile] * LETTERS
        diagonal, length = pairs.diagonal[pair], width - LANES
        first, stop = max(-diagonal - LANES, 0), min(length - diagonal + LANES, len(codes))
        low = high = zero
        best = earlier = 0
        for rows in range(first, stop, _ROWS):
            # The best of the rows before the last few: waiting for theirs would stall the processor.
            jump, top = simd.splat(max(earlier - _JUMP, 0), zero), zero
            earlier = simd.largest(simd.maximum(low, high))
            low, high = simd.maximum(low, jump), simd.maximum(high, jump)
            for row in range(rows, min(rows + _ROWS, stop)):
                # Beyond its ends, a profile's row has one vector of padding.
                at, column = origin + codes[row] * width + LANES, row + diagonal
                left = simd.load(profiles.scores, at + max(column - LANES, -LANES))
                right = simd.load(profiles.scores, at + min(column, length))
                low = simd.maximum(low + simd.widen(left, zero), zero)
                high = simd.maximum(high + simd.widen(right, zero), zero)
                top = simd.maximum(top, simd.maximum(low, high))
            best = max(best, simd.largest(top))
            if best > _PLENTY:
                break
        out[pair] = best
