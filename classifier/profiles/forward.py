"""The Forward and Backward sums over all alignments with a profile, in the model of HMMER 3 (Eddy 2011).

Values are odds against the null model, a stripe of columns to a vector. A row that grows large is scaled
down, and counts how often. Deletions are summed within each lane first, and then carried across lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import helper, writable
from classifier.compiled.simd import load, multiply_add, splat, store
from classifier.core.sequences import LETTERS
from classifier.profiles.library import DD, DM, ENTRY, EXIT, II, IM, MD, MI, MM, STEPS, WIDTH

# A loaded stripe has its steps; what is left of a deletion from the lane's first column to this one, and
# from this match to the lane's end; and the odds of each letter.
_FROM_FIRST, _TO_LAST, ODDS = STEPS, STEPS + 1, STEPS + 2
STRIPE = (ODDS + LETTERS) * WIDTH
MATCH, INSERTION, DELETION, CELL = 0, WIDTH, 2 * WIDTH, 3 * WIDTH  # A stripe's cells in a row.
# Forward's sums after each residue: before any domain, after one, at a domain's end, and the row's scale.
BEFORE, AFTER, END, SCALE = range(4)
# The chances that a residue lies before every domain, or after one; and is a domain's first, or its last.
AHEAD, BEHIND, FIRST, LAST = range(4)

_SCALE_BITS = 16
_LARGE, _SHRINK = np.float32(2**_SCALE_BITS), np.float32(2**-_SCALE_BITS)
_REACH = 7  # Steps of scale that fit a float32.
_POWERS = 2.0 ** (_SCALE_BITS * np.arange(-_REACH, _REACH + 1))
_HALF_SHIFT, _HALF_BIAS = 13, 112 << 23  # From the bits of a float16 to those of a float32.


class Stored(NamedTuple):
    """A library's profiles, flat."""

    odds: np.ndarray
    steps: np.ndarray
    starts: np.ndarray  # Of each profile's stripes.
    lengths: np.ndarray


@writable
class Room(NamedTuple):
    profile: np.ndarray  # The loaded stripes.
    profile_bits: np.ndarray  # The same memory, as integers.
    through: np.ndarray  # What is left of a deletion through each whole lane.
    cells: np.ndarray  # Forward's rows. Backward turns them into chances.
    row: np.ndarray  # Backward's.
    sums: np.ndarray
    chances: np.ndarray

    @classmethod
    def of(cls, columns: int, residues: int, cells: int) -> "Room":
        stripes = -(-columns // WIDTH)
        profile, row = _aligned(stripes * STRIPE), _aligned(stripes * CELL)
        sums, chances = np.zeros((2, residues + 2, 4), np.float32)
        matrix = _aligned(max(cells, len(row)))
        return cls(profile, profile.view(np.uint32), _aligned(WIDTH), matrix, row, sums, chances)


class Task(NamedTuple):
    """What to sum over, with the loaded profile."""

    stripes: int
    length: int  # Of the whole query, which sets the chance of leaving the background.
    repeats: bool  # Whether there may be several domains.
    stride: int  # From one row of cells to the next: 0 keeps only the last.


def _aligned(size: int) -> np.ndarray:
    """A vector that straddles two cache lines loads at half the speed."""
    spare = np.empty(size + WIDTH, np.float32)
    return spare[-spare.ctypes.data // spare.itemsize % WIDTH :][:size]


@helper
def load_profile(stored: Stored, number: int, room: Room) -> int:
    """Returns its number of stripes."""
    first, profile = stored.starts[number], room.profile
    stripes = stored.starts[number + 1] - first
    left = right = splat(1, load(profile, 0))
    for stripe in range(stripes):
        at, steps = stripe * STRIPE, (first + stripe) * STEPS * WIDTH
        for step in range(STEPS):
            store(profile, at + step * WIDTH, load(stored.steps, steps + step * WIDTH))
        store(profile, at + _FROM_FIRST * WIDTH, left)
        left = left * load(profile, at + DD * WIDTH)
        halves, bits = (
            stored.odds[(first + stripe) * LETTERS * WIDTH :],
            room.profile_bits[at + ODDS * WIDTH :],
        )
        for place in range(LETTERS * WIDTH):
            bits[place] = (halves[place] << _HALF_SHIFT) + _HALF_BIAS
    for at in range((stripes - 1) * STRIPE, -1, -STRIPE):
        store(profile, at + _TO_LAST * WIDTH, right * load(profile, at + MD * WIDTH))
        right = right * load(profile, at + DD * WIDTH)
    store(room.through, 0, left)
    return stripes


@helper
def moves(task: Task) -> tuple[Any, Any, Any]:
    """The chances of leaving and of staying in the background, and of each way on from a domain's end."""
    leave = np.float32((2 + task.repeats) / (task.length + 2 + task.repeats))
    return leave, np.float32(1) - leave, np.float32(0.5 if task.repeats else 1)


@helper
def forward(codes: np.ndarray, task: Task, room: Room) -> float:
    """The sum in bits. Fills `sums`, and `cells` if the task keeps them."""
    profile, cells, sums, stripes = room.profile, room.cells, room.sums, task.stripes
    (leave, stay, onward), again = moves(task), np.float32(task.repeats)
    through = load(room.through, 0)
    zero = carried = splat(0, through)
    for at in range(0, stripes * CELL, WIDTH):
        store(cells, at, zero)
    before, after, scale = np.float32(1), np.float32(0), 0
    sums[0, BEFORE], sums[0, AFTER], sums[0, END], sums[0, SCALE] = before, after, 0, 0
    for row in range(len(codes)):
        old, new, odds = row * task.stride, (row + 1) * task.stride, (ODDS + codes[row]) * WIDTH
        begin, deletion, ends = splat(leave * (before + again * after), zero), zero, zero
        flow = simd.move_up(
            _flow(profile, (stripes - 1) * STRIPE, cells, old + (stripes - 1) * CELL, carried)[0]
        )
        for stripe in range(stripes):
            at, cell = stripe * STRIPE, stripe * CELL
            match = load(profile, at + odds) * multiply_add(begin, load(profile, at + ENTRY * WIDTH), flow)
            flow, insertion, whole = _flow(profile, at, cells, old + cell, carried)
            store(cells, old + cell + DELETION, whole)
            store(cells, new + cell + MATCH, match)
            store(cells, new + cell + INSERTION, insertion)
            store(cells, new + cell + DELETION, deletion)
            opened = match * load(profile, at + MD * WIDTH)
            deletion = multiply_add(deletion, load(profile, at + DD * WIDTH), opened)
            ends = multiply_add(match, load(profile, at + EXIT * WIDTH), ends)
        carried, end = simd.move_up(simd.carry_up(deletion, through)), simd.total(ends)
        before, after = before * stay, after * stay + end * onward
        if end > _LARGE:
            _shrink(cells, new, stripes)
            carried, scale = carried * splat(_SHRINK, zero), scale + 1
            before, after, end = before * _SHRINK, after * _SHRINK, end * _SHRINK
        own = sums[row + 1]
        own[BEFORE], own[AFTER], own[END], own[SCALE] = before, after, end, scale
    return np.log2(np.float64(after) * leave + 1e-300) + scale * _SCALE_BITS


@helper
def _flow(profile: np.ndarray, at: int, cells: np.ndarray, cell: int, carried: Any) -> tuple[Any, Any, Any]:
    """What a stripe passes on to the next matches and to its insertions, and its whole deletions."""
    match, insertion = load(cells, cell + MATCH), load(cells, cell + INSERTION)
    deletion = multiply_add(carried, load(profile, at + _FROM_FIRST * WIDTH), load(cells, cell + DELETION))
    flow = multiply_add(insertion, load(profile, at + IM * WIDTH), match * load(profile, at + MM * WIDTH))
    inserted = multiply_add(insertion, load(profile, at + II * WIDTH), match * load(profile, at + MI * WIDTH))
    return multiply_add(deletion, load(profile, at + DM * WIDTH), flow), inserted, deletion


@helper
def _shrink(cells: np.ndarray, first: int, stripes: int) -> None:
    for at in range(first, first + stripes * CELL, WIDTH):
        store(cells, at, load(cells, at) * splat(_SHRINK, load(cells, at)))


@helper
def backward(codes: np.ndarray, task: Task, room: Room) -> None:
    """After `forward`. Fills `chances` from row 1, and makes kept matches and insertions chances too."""
    profile, cells, own, sums, stripes = room.profile, room.cells, room.row, room.sums, task.stripes
    (leave, stay, onward), again = moves(task), np.float32(task.repeats)
    through, size = load(room.through, 0), len(codes)
    zero = splat(0, through)
    for at in range(0, stripes * CELL, WIDTH):
        store(own, at, zero)
    share = 1 / (np.float64(sums[size, AFTER]) * leave + 1e-300)
    # What follows from the background: with another domain, and with none.
    more, no_more, scale = np.float32(0), leave / stay, -sums[size, SCALE]
    for row in range(size, -1, -1):
        odds = (ODDS + codes[min(row, size - 1)]) * WIDTH
        following = simd.move_down(load(own, MATCH) * load(profile, odds))
        deletion = begins = zero
        for stripe in range(stripes - 1, -1, -1):
            at, cell = stripe * STRIPE, stripe * CELL
            emitted, insertion = (
                load(own, cell + MATCH) * load(profile, at + odds),
                load(own, cell + INSERTION),
            )
            match = following * load(profile, at + MM * WIDTH)
            match = multiply_add(insertion, load(profile, at + MI * WIDTH), match)
            store(own, cell + MATCH, multiply_add(deletion, load(profile, at + MD * WIDTH), match))
            insertion = insertion * load(profile, at + II * WIDTH)
            store(own, cell + INSERTION, multiply_add(following, load(profile, at + IM * WIDTH), insertion))
            closed = following * load(profile, at + DM * WIDTH)
            deletion = multiply_add(deletion, load(profile, at + DD * WIDTH), closed)
            following, begins = emitted, multiply_add(emitted, load(profile, at + ENTRY * WIDTH), begins)
        carried, begin = simd.move_down(simd.carry_down(deletion, through)), simd.total(begins)
        more, no_more = more * stay + begin * leave, no_more * stay
        end, here = onward * (no_more + again * more), sums[row]
        weight = share * _power(scale + here[SCALE])
        room.chances[row + 1, FIRST] = weight * leave * (here[BEFORE] + again * here[AFTER]) * begin
        if not row:
            break
        earlier, chances = sums[row - 1], room.chances[row]
        passing = share * _power(scale + earlier[SCALE]) * stay
        chances[AHEAD], chances[LAST] = passing * earlier[BEFORE] * more, weight * here[END] * end
        chances[BEHIND] = passing * earlier[AFTER] * (no_more + again * more)
        ends, weights = splat(end, zero), splat(min(weight, 1e38), zero)
        for stripe in range(stripes):
            at, cell = stripe * STRIPE, stripe * CELL
            match = multiply_add(carried, load(profile, at + _TO_LAST * WIDTH), load(own, cell + MATCH))
            match = multiply_add(ends, load(profile, at + EXIT * WIDTH), match)
            store(own, cell + MATCH, match)
            if task.stride:
                kept = row * task.stride + cell
                store(cells, kept + MATCH, load(cells, kept + MATCH) * match * weights)
                insertion = load(own, cell + INSERTION)
                store(cells, kept + INSERTION, load(cells, kept + INSERTION) * insertion * weights)
        if begin > _LARGE:
            _shrink(own, 0, stripes)
            more, no_more, scale = more * _SHRINK, no_more * _SHRINK, scale + np.float32(1)


@helper
def _power(scale: float) -> float:
    return _POWERS[min(max(int(scale), -_REACH), _REACH) + _REACH]


@helper
def place_of(column: int, stripes: int, size: int) -> int:
    """Where a column lies among stripes of `size` values."""
    lane = int(np.uint32(column) // np.uint32(stripes))  # Far quicker than a signed division.
    return (column - lane * stripes) * size + lane
