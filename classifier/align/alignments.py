"""Alignments in bulk, and what can be read from them."""

from math import isqrt, log
from typing import NamedTuple

import numpy as np

from classifier.align.matrix import GAP_OPEN
from classifier.align.scoring import room_for_table, score_of
from classifier.align.smith_waterman import Room, Traced, align_pairs
from classifier.align.targets import Targets
from classifier.compiled.jit import Given, kernel, writable
from classifier.core.layout import HIGHEST_SCORE, LANES
from classifier.core.ragged import expand, offsets
from classifier.core.sequences import CODE, LETTERS, Sequences

_INTEGERS = (
    "query target low high score query_start query_end target_start target_end "
    "matches pairs first_block last_block"
)
ALIGNMENT = np.dtype([*((name, np.int64) for name in _INTEGERS.split()), ("scale", np.float64)])
"""Ranges are half-open. `low` and `high` bound the diagonals searched: target minus query position."""

_LAMBDA, _K = 0.267, 0.041  # For BLOSUM62 with gaps of 11 and 1.
_MATRIX_CELLS = 1 << 22  # Larger matrices are filled in slabs.
_ANCHOR = 12  # Shorter blocks between two insertions are chance matches inside one.
_NARROW_LIMIT = 32_000  # The highest score or row that a 16-bit cell is trusted with.


class Alignments(NamedTuple):
    table: np.ndarray
    blocks: np.ndarray  # Ungapped stretches, last first: query start, target start, length.

    @classmethod
    def join(cls, *parts: "Alignments") -> "Alignments":
        table = np.concatenate([part.table.view(np.int64) for part in parts]).view(ALIGNMENT)
        shift = np.repeat(offsets([len(p.blocks) for p in parts])[:-1], [len(p.table) for p in parts])
        table["first_block"] += shift
        table["last_block"] += shift
        return cls(table, np.concatenate([part.blocks for part in parts]))

    @classmethod
    def none(cls) -> "Alignments":
        return cls(np.zeros(0, ALIGNMENT), np.zeros((0, 3), np.int32))

    def moved(self, query: np.ndarray, start: np.ndarray) -> "Alignments":
        """Alignments of pieces, as alignments of the `query` that each was cut from at `start`."""
        table, blocks = self.compact() if start.any() else (self.table.copy(), self.blocks)
        shift, table["query"] = start[table["query"]], query[table["query"]]
        if start.any():
            table["query_start"] += shift
            table["query_end"] += shift
            blocks[:, 0] += np.repeat(shift, table["last_block"] - table["first_block"])
        return Alignments(table, blocks)

    def take(self, which: np.ndarray) -> "Alignments":
        return Alignments(
            self.table.take(np.flatnonzero(which) if which.dtype == bool else which), self.blocks
        )

    def compact(self) -> "Alignments":
        """Without the blocks of alignments that are gone."""
        table = self.table.copy()
        starts = offsets(table["last_block"] - table["first_block"])
        blocks = self.blocks[expand(table["first_block"], table["last_block"])[1]]
        table["first_block"], table["last_block"] = starts[:-1], starts[1:]
        return Alignments(table, blocks)

    def span(self, side: str) -> np.ndarray:
        return self.table[f"{side}_end"] - self.table[f"{side}_start"]

    @property
    def identity(self) -> np.ndarray:
        return self.table["matches"] / np.maximum(
            self.span("query") + self.span("target") - self.table["pairs"], 1
        )

    @property
    def bits(self) -> np.ndarray:
        """Corrected for composition."""
        return to_bits(self.table["scale"] * self.table["score"])

    def overhang(self, queries: Sequences, targets: Sequences) -> np.ndarray:
        """How much further both proteins go on, unaligned, at the two ends together."""
        table = self.table
        query_rest = lengths(queries, table["query"]) - table["query_end"]
        target_rest = lengths(targets, table["target"]) - table["target_end"]
        return np.minimum(table["query_start"], table["target_start"]) + np.minimum(query_rest, target_rest)


def to_bits(score: np.ndarray) -> np.ndarray:
    return (_LAMBDA * score - log(_K)) / log(2)


def lengths(sequences: Sequences, which: np.ndarray) -> np.ndarray:
    return sequences.starts[which + 1] - sequences.starts[which]


def align(
    queries: Sequences,
    targets: Targets,
    query: np.ndarray,
    target: np.ndarray,
    band: tuple[np.ndarray, np.ndarray] | None = None,
) -> Alignments:
    """The best local alignment of each pair, inside its band if one is given."""
    rows, columns = lengths(queries, query), lengths(targets.centres, target)
    table = np.zeros(len(query), ALIGNMENT)
    table["query"], table["target"] = query, target
    table["low"] = np.clip(band[0], 1 - rows, columns - 1) if band else 1 - rows
    table["high"] = np.clip(band[1], table["low"], columns - 1) if band else columns - 1
    shorter = np.minimum(rows, columns)
    wide = (shorter * HIGHEST_SCORE > _NARROW_LIMIT) | (rows > _NARROW_LIMIT)
    blocks, used = np.empty((shorter.sum(), 3), np.int32), 0
    for chosen, cell in ((np.flatnonzero(~wide), np.int16), (np.flatnonzero(wide), np.int32)):
        if len(chosen):
            lanes = (table["high"] - table["low"])[chosen] + 2 * LANES
            width = np.minimum(lanes, columns[chosen] + 2 * LANES)
            cells = max(_MATRIX_CELLS, int(width.max()) * (isqrt(rows.max()) + 2))
            slabs = rows[chosen] // (cells // width - 1) + 3
            room = Room(
                room_for_table(columns.max()),
                _aligned(int((2 * lanes * slabs).max()), cell),
                _aligned(cells, cell),
                np.zeros(LETTERS, np.int64),
            )
            used = align_pairs(targets, queries, chosen, Traced(table, blocks), used, room)
    return Alignments(table, blocks[:used].copy())


def identical(
    queries: Sequences, query: np.ndarray, target: np.ndarray, substitution: np.ndarray
) -> Alignments:
    """Of pairs that are the same from end to end, which a local alignment need not show."""
    table, own = np.zeros(len(query), ALIGNMENT), queries.take(query)
    table["query"], table["target"], table["scale"] = query, target, 1
    for name in ("query_end", "target_end", "matches", "pairs"):
        table[name] = own.lengths
    table["score"] = np.diff(offsets(np.maximum(substitution.diagonal(), 0)[CODE[own.letters]])[own.starts])
    table["first_block"], table["last_block"] = np.arange(len(query)), np.arange(len(query)) + 1
    return Alignments(table, np.pad(own.lengths[:, None], ((0, 0), (2, 0))).astype(np.int32))


@writable
class Stretches(NamedTuple):
    """The parts of alignments that lie inside given ranges."""

    start: np.ndarray  # On the query.
    end: np.ndarray
    pairs: np.ndarray
    score: np.ndarray
    gap_start: np.ndarray  # The query's longest insertion.
    gap_end: np.ndarray


def stretches(
    queries: Sequences, targets: Targets, found: Alignments, start: np.ndarray, end: np.ndarray
) -> Stretches:
    """Cut each alignment down to a range of its target, and say where that lies on the query."""
    out = Stretches(*np.zeros((len(Stretches._fields), len(start)), np.int64))
    _cut(queries, targets, found, np.array([start, end], np.int64), out)
    return out


@kernel
def _cut(queries: Sequences, targets: Targets, found: Alignments, ranges: Given, out: Stretches) -> None:
    for index, pair in enumerate(found.table):
        letters = queries.letters[queries.starts[pair.query] :]
        whole = ranges[0, index] <= pair.target_start and pair.target_end <= ranges[1, index]
        pairs = score = reached = anchor = 0
        for block in range(pair.last_block - 1, pair.first_block - 1, -1):
            row, column, length = found.blocks[block, 0], found.blocks[block, 1], found.blocks[block, 2]
            first, last = max(ranges[0, index] - column, 0), min(ranges[1, index] - column, length)
            if first >= last:
                continue
            if pairs:
                score -= GAP_OPEN + row + column - reached
                inserted = row + first - anchor
                if row + first > out.end[index] and inserted > out.gap_end[index] - out.gap_start[index]:
                    out.gap_start[index], out.gap_end[index] = anchor, row + first
            else:
                out.start[index] = row + first
            if not pairs or last - first >= _ANCHOR:
                anchor = row + last
            if not whole:
                score += score_of(targets, pair.target, column + first, letters[row + first : row + last])
            pairs, reached = pairs + last - first, row + column + 2 * last
            out.end[index] = row + last
        out.pairs[index], out.score[index] = pairs, pair.score if whole else score


def _aligned(size: int, cell: type) -> np.ndarray:
    """Uninitialised cells that start on a cache line."""
    cells: np.ndarray = np.empty(size + LANES, cell)
    skip = -cells.ctypes.data % 64 // cells.itemsize
    return cells[skip : skip + size]
