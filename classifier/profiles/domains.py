"""One domain in its envelope: its score, what its composition alone would score, and its alignment.

The alignment is the one with the most residues expected to be rightly placed, as in HMMER 3.
"""

from typing import NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import helper, kernel, writable
from classifier.compiled.simd import load, maximum, splat, store
from classifier.core.ragged import offsets
from classifier.core.sequences import LETTERS, UNKNOWN
from classifier.profiles.envelopes import Pairs
from classifier.profiles.forward import (
    AFTER,
    AHEAD,
    BEFORE,
    BEHIND,
    CELL,
    DELETION,
    END,
    INSERTION,
    MATCH,
    ODDS,
    STRIPE,
    Room,
    Stored,
    Task,
    backward,
    forward,
    load_profile,
    place_of,
)
from classifier.profiles.library import WIDTH


@writable
class Scored(NamedTuple):
    """For each envelope."""

    bits: np.ndarray  # Forward's sum over the envelope alone.
    composition: np.ndarray  # The bits that its residues score in any order.
    first_block: np.ndarray
    last_block: np.ndarray
    blocks: np.ndarray  # Ungapped stretches, last first: query start, profile start, length.
    biased: np.ndarray  # Room for each letter's odds under one domain's composition.


def score_domains(pairs: Pairs, envelopes: np.ndarray, stored: Stored) -> Scored:
    pair, start, stop = envelopes.T
    residues, columns = stop - start, stored.lengths[pairs.profile[pair]]
    cells = ((residues + 1) * -(-columns // WIDTH) * CELL).max(initial=0)
    bits, composition = np.zeros((2, len(pair)))
    first, last = np.zeros((2, len(pair)), np.int64)
    blocks = np.empty((offsets(np.minimum(residues, columns))[-1], 3), np.int32)
    out = Scored(bits, composition, first, last, blocks, np.zeros(LETTERS))
    _score(pairs, envelopes, stored, Room.of(columns.max(initial=1), residues.max(initial=0), cells), out)
    return out._replace(blocks=blocks[: last.max(initial=0)].copy())


@kernel
def _score(pairs: Pairs, envelopes: np.ndarray, stored: Stored, room: Room, out: Scored) -> None:
    simd.flush_tiny(True)
    loaded, stripes, used = -1, 0, 0
    for number in range(len(envelopes)):
        pair, start, stop = envelopes[number, 0], envelopes[number, 1], envelopes[number, 2]
        if pairs.profile[pair] != loaded:
            loaded = pairs.profile[pair]
            stripes = load_profile(stored, loaded, room)
        codes = pairs.codes[pairs.starts[pair] + start : pairs.starts[pair] + stop]
        task = Task(stripes, pairs.stops[pair] - pairs.starts[pair], False, stripes * CELL)
        out.bits[number] = forward(codes, task, room)
        backward(codes, task, room)
        out.composition[number] = _composition(codes, task, room, out.biased)
        _accumulate(len(codes), task, room)
        out.first_block[number] = used
        used += _trace(len(codes), stored.lengths[loaded], start, task, room, out.blocks[used:])
        out.last_block[number] = used
    simd.flush_tiny(False)


@helper
def _composition(codes: np.ndarray, task: Task, room: Room, biased: np.ndarray) -> float:
    """HMMER's second null model: every residue is drawn from the mixture of the columns that are used."""
    zero = splat(0, load(room.row, 0))
    for cell in range(0, task.stripes * CELL, CELL):
        used = zero
        for row in range(1, len(codes) + 1):
            used = used + load(room.cells, row * task.stride + cell + MATCH)
        store(room.row, cell, used)
    mean = 0.0
    for code in range(UNKNOWN):
        excess = zero
        for stripe in range(task.stripes):
            odds = load(room.profile, stripe * STRIPE + (ODDS + code) * WIDTH) - splat(1, zero)
            excess = simd.multiply_add(load(room.row, stripe * CELL), odds, excess)
        odds_here = max(1 + simd.total(excess) / len(codes), 1e-9)
        biased[code], mean = np.log2(odds_here), mean + odds_here / UNKNOWN
    biased[UNKNOWN], bits = np.log2(mean), 0.0
    for code in codes:
        bits += biased[code]
    return bits


@helper
def _accumulate(residues: int, task: Task, room: Room) -> None:
    """Turn each cell's chance into the highest sum of chances on a way to it. Likewise `sums`."""
    cells, sums, size = room.cells, room.sums, task.stripes * CELL
    zero = splat(0, load(cells, 0))
    sums[0, BEFORE] = sums[0, AFTER] = 0
    for row in range(1, residues + 1):
        old, new, begin = (row - 1) * task.stride, row * task.stride, splat(sums[row - 1, BEFORE], zero)
        last = old + size - CELL
        best = maximum(load(cells, last + MATCH), load(cells, last + INSERTION))
        best, deletion = simd.move_up(maximum(best, load(cells, last + DELETION))), zero
        for cell in range(0, size, CELL):
            match = load(cells, new + cell + MATCH) + maximum(best, begin)
            best = maximum(load(cells, old + cell + MATCH), load(cells, old + cell + INSERTION))
            store(cells, new + cell + MATCH, match)
            store(cells, new + cell + INSERTION, load(cells, new + cell + INSERTION) + best)
            store(cells, new + cell + DELETION, deletion)
            best, deletion = maximum(best, load(cells, old + cell + DELETION)), maximum(deletion, match)
        carried = simd.move_up(simd.running_maximum(deletion))
        for cell in range(new + DELETION, new + size, CELL):
            store(cells, cell, maximum(load(cells, cell), carried))
        sums[row, END] = simd.largest(deletion)
        sums[row, BEFORE] = sums[row - 1, BEFORE] + room.chances[row, AHEAD]
        sums[row, AFTER] = max(sums[row - 1, AFTER] + room.chances[row, BEHIND], sums[row, END])


@helper
def _trace(row: int, columns: int, start: int, task: Task, room: Room, blocks: np.ndarray) -> int:
    """Write the blocks of the best way, and count them. The envelope is `row` residues from `start` on."""
    cells, sums, column, highest = room.cells, room.sums, 0, -1.0
    while row > 1 and sums[row, AFTER] > sums[row, END]:
        row -= 1
    for other in range(columns):
        value = cells[row * task.stride + place_of(other, task.stripes, CELL) + MATCH]
        if value > highest:
            column, highest = other, value
    count, state = 0, MATCH
    while row > 0 and column >= 0:
        if state == MATCH:
            block = blocks[max(count - 1, 0)]
            if not count or block[0] != start + row or block[1] != column + 1:
                block, count = blocks[count], count + 1
                block[2] = 0
            block[0], block[1], block[2] = start + row - 1, column, block[2] + 1
        row, column = row - (state != DELETION), column - (state != INSERTION)
        cell = row * task.stride + place_of(max(column, 0), task.stripes, CELL)
        match = cells[cell + MATCH]
        insertion = cells[cell + INSERTION] if state != DELETION else -1
        deletion = cells[cell + DELETION] if state != INSERTION else -1
        if state == MATCH and sums[row, BEFORE] > max(match, insertion, deletion):
            break
        state = (
            MATCH if match >= max(insertion, deletion) else INSERTION if insertion >= deletion else DELETION
        )
    return count
