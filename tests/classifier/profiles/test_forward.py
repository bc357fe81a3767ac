"""The striped Forward and Backward sums, against the plain recurrences."""

import numpy as np
import pytest
from pyhmmer.easel import Alphabet
from pyhmmer.plan7 import HMM

from classifier.compiled.jit import kernel
from classifier.profiles.forward import (
    AHEAD,
    BEHIND,
    CELL,
    INSERTION,
    MATCH,
    Room,
    Stored,
    Task,
    backward,
    forward,
    load_profile,
)
from classifier.profiles.library import NULL, WIDTH, stripe_starts, unstriped
from classifier.profiles.preparing import prepare


@kernel
def _both(codes: np.ndarray, stored: Stored, task: Task, room: Room) -> float:
    load_profile(stored, np.int64(0), room)
    bits = forward(codes, task, room)
    backward(codes, task, room)
    return bits


def plain_bits(hmm, odds, repeats):
    """`odds` has a row for each residue, and a column for each match."""
    mm, mi, md, im, ii, dm, dd = np.asarray(hmm.transition_probabilities).astype(float).T
    used = np.full(hmm.M, mm[0] + mi[0])
    for column in range(1, hmm.M):
        used[column] = used[column - 1] * (mm[column] + mi[column]) + (1 - used[column - 1]) * dm[column]
    entry = used / (used @ np.arange(hmm.M, 0, -1))
    leave = (2 + repeats) / (len(odds) + 2 + repeats)
    (match, insertion, deletion), before, after = np.zeros((3, hmm.M + 1)), 1, 0
    for row in odds:
        flow, insertion = match * mm + insertion * im + deletion * dm, match * mi + insertion * ii
        match[1:] = row * (flow[:-1] + leave * (before + repeats * after) * entry)
        for column in range(2, hmm.M + 1):
            deletion[column] = match[column - 1] * md[column - 1] + deletion[column - 1] * dd[column - 1]
        before, after = before * (1 - leave), after * (1 - leave) + (match + deletion).sum() / (1 + repeats)
    return np.log2(after * leave)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("length", [1, 2, 16, 17, 50, 130])
def test_sums_and_chances(length, repeats):
    hmm, random = HMM.sample(Alphabet.amino(), length, length), np.random.default_rng(length)
    emissions = np.asarray(hmm.match_emissions)[1:]
    emissions[:] = 0.02 * NULL + 0.98 * random.dirichlet(np.full(20, 0.05), length)
    library = prepare({"random": hmm}, [-1], 1)
    # The consensus, with a long deletion and among other residues, scores past the range of a float32.
    domain = np.delete(emissions.argmax(axis=1), slice(length // 2, length * 2 // 3))
    codes = np.concatenate([random.integers(20, size=9), *[domain] * (1 + repeats), [3, 4]]).astype(np.uint8)
    odds, stripes = (emissions / NULL).T[codes].astype(float), len(library.odds)
    stored = Stored(
        library.odds.ravel(), library.steps.ravel(), stripe_starts(library.lengths), library.lengths
    )
    room = Room.of(length, len(codes), (len(codes) + 1) * stripes * CELL)

    bits = _both(codes, stored, Task(stripes, len(codes), repeats, stripes * CELL), room)
    whole = plain_bits(hmm, odds, repeats)
    assert bits == pytest.approx(whole, abs=0.02)

    rows = room.cells[: (len(codes) + 1) * stripes * CELL].reshape(-1, stripes, 3, WIDTH)[1:]
    cells = np.array([unstriped(row, length) for row in rows])
    matched, inserted = cells[:, :, MATCH // WIDTH], cells[:, :, INSERTION // WIDTH]
    outside = room.chances[1 : len(codes) + 1, [AHEAD, BEHIND]]
    assert matched.sum(axis=1) + inserted.sum(axis=1) + outside.sum(axis=1) == pytest.approx(1, abs=1e-3)
    # A match's chance is the share of the sum that is lost without it.
    for row in random.integers(len(codes), size=4):
        column, without = matched[row].argmax(), odds.copy()
        without[row, column] = 0
        assert matched[row, column] == pytest.approx(
            1 - 2 ** (plain_bits(hmm, without, repeats) - whole), abs=2e-3
        )
