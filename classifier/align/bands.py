"""Aligning two proteins only where they can match: the diagonals on which they share words."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments, align, lengths
from classifier.align.seeds import SEED_BASE, SEED_CLASS
from classifier.align.tables import Profiles
from classifier.compiled.jit import Given, kernel, writable
from classifier.core.sequences import Sequences

_WORD = 4
_PAIRED_WITHIN = 32  # Residues between two words on a diagonal.
_LONGEST_GAP = 400  # Between diagonals of one band.
_GAP_PER_PAIR = 100  # The further a diagonal is, the more paired words it needs.
_MOST_COPIES = 8  # Of one word in a protein.
_CELLS_FOR_CHANCE = 300_000  # Chance pairs words once in about a million cells, so long proteins need more.
_PEAK_SHARE = 20  # A diagonal with less than a twentieth of the best one's words is a repeat, not a gap.
_NARROW, _WIDE = 12, 110  # Diagonals added on each side.
_AFFORDABLE_CELLS = 1_500_000
# An alignment this whole and this close would gain nothing from a wider band.
_SETTLED_OVERHANG = 25
_SETTLED_IDENTITY = 0.45

Band = tuple[np.ndarray, np.ndarray]


@writable
class _Diagonals(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    worded: np.ndarray  # Whether the pair shares enough words to tell.


@writable
class _Room(NamedTuple):
    newest: np.ndarray  # The target's words are chained: this is each word's last position, from 1,
    earlier: np.ndarray  # and this leads on to the one before.
    last: np.ndarray  # For each diagonal, the row of its last word,
    counts: np.ndarray  # and how many of its words are paired.


def align_relatives(
    queries: Sequences, targets: Profiles, query: np.ndarray, target: np.ndarray, guess: Band | None = None
) -> Alignments:
    """Try a narrow band around the shared words, and more unless that gives a close, whole alignment.

    More is the whole matrix, or for giants a wide band. Pairs that share too few words have that around
    `guess`, or are left out if there is none.
    It is quickest if pairs with the same target follow each other.
    """
    low, high, worded = _shared_diagonals(queries, targets.centres, query, target)
    if guess:
        low, high = np.where(worded, low, guess[0]), np.where(worded, high, guess[1])
    first = np.flatnonzero(worded)
    found = align(
        queries, targets, query[first], target[first], (low[first] - _NARROW, high[first] + _NARROW)
    )
    settled = found.overhang(queries, targets.centres) < _SETTLED_OVERHANG
    settled &= found.identity >= _SETTLED_IDENTITY
    again = worded | bool(guess)
    again[first[settled]] = False
    rows, columns = lengths(queries, query), lengths(targets.centres, target)
    margin = np.where(rows * columns <= _AFFORDABLE_CELLS, rows + columns, _WIDE)
    wide = align(
        queries, targets, query[again], target[again], ((low - margin)[again], (high + margin)[again])
    )
    return Alignments.join(found.take(settled), wide)


def align_whole(queries: Sequences, targets: Profiles, query: np.ndarray, target: np.ndarray) -> Alignments:
    """For proteins that are expected to match from end to end."""
    excess = lengths(targets.centres, target) - lengths(queries, query)
    return align_relatives(queries, targets, query, target, (np.minimum(excess, 0), np.maximum(excess, 0)))


def _shared_diagonals(
    queries: Sequences, targets: Sequences, query: np.ndarray, target: np.ndarray
) -> _Diagonals:
    out = _Diagonals(
        np.zeros(len(query), np.int64), np.zeros(len(query), np.int64), np.zeros(len(query), bool)
    )
    longest = (lengths(queries, query) + lengths(targets, target)).max(initial=0)
    room = _Room(np.zeros(1 << 4 * _WORD, np.int32), *np.zeros((3, longest + 1), np.int32))
    _find_diagonals(queries, targets, np.array([query, target], np.int64), room, out)
    return out


@kernel
def _find_diagonals(
    queries: Sequences, targets: Sequences, pairs: Given, room: _Room, out: _Diagonals
) -> None:
    query, target, (newest, earlier, last, counts) = pairs[0], pairs[1], room
    whole = len(newest) - 1
    for pair in range(len(query)):
        own = targets.letters[targets.starts[target[pair]] : targets.starts[target[pair] + 1]]
        if pair == 0 or target[pair] != target[pair - 1]:
            word = whole
            for column in range(len(own)):
                word = (word << 4 | SEED_CLASS[own[column]]) & whole
                if SEED_CLASS[own[column]] != SEED_BASE:
                    earlier[column + 1], newest[word] = newest[word], column + 1
        letters = queries.letters[queries.starts[query[pair]] : queries.starts[query[pair] + 1]]
        rows, diagonals = len(letters), len(letters) + len(own)
        for diagonal in range(diagonals):
            last[diagonal], counts[diagonal] = -_PAIRED_WITHIN - 1, 0
        word, peak = whole, 0
        for row in range(rows):
            word = (word << 4 | SEED_CLASS[letters[row]]) & whole
            column = newest[word]
            for _ in range(_MOST_COPIES):
                if column == 0:
                    break
                diagonal = column - 1 - row + rows
                apart = row - last[diagonal]
                if apart >= _WORD:
                    counts[diagonal] += apart <= _PAIRED_WITHIN
                    last[diagonal] = row
                    peak = diagonal if counts[diagonal] > counts[peak] else peak
                column = earlier[column]
        enough = 1 + (rows * len(own) > _CELLS_FOR_CHANCE) + counts[peak] // _PEAK_SHARE
        out.worded[pair] = counts[peak] >= enough
        for side, step in ((out.low, -1), (out.high, 1)):
            edge = diagonal = peak
            while 0 <= diagonal < diagonals and abs(diagonal - edge) <= _LONGEST_GAP:
                if counts[diagonal] >= enough + abs(diagonal - edge) // _GAP_PER_PAIR:
                    edge = diagonal
                diagonal += step
            side[pair] = edge - rows
        if pair + 1 == len(query) or target[pair] != target[pair + 1]:
            word = whole
            for letter in own:
                word = (word << 4 | SEED_CLASS[letter]) & whole
                newest[word] = 0
