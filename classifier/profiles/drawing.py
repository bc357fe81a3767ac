"""Splitting a region into domains: alignments are drawn at random, and domains that agree are grouped."""

from typing import NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import helper, writable
from classifier.core.sequences import LETTERS, UNKNOWN
from classifier.profiles.forward import (
    AFTER,
    BEFORE,
    CELL,
    DELETION,
    END,
    INSERTION,
    MATCH,
    ODDS,
    STRIPE,
    Room,
    Task,
    moves,
    place_of,
)
from classifier.profiles.library import DD, DM, ENTRY, EXIT, II, IM, MD, MI, MM, WIDTH

# These are HMMER's.
_DRAWS = 200
_OVERLAP = 0.8  # Two domains agree if they share this much of the shorter, in residues and in columns,
_DIAGONALS = 4  # and start or end on diagonals this close.
_LEAST_SUPPORT = 0.25  # A group's share of the draws.
_LEAST_AT_EDGE = 0.02  # A group's envelope reaches as far as this share of its domains start or end.

_LEAST_ODDS = 1e-9
_PER_RESIDUE = 16  # Room for different domains.
_START, _STOP, _FIRST_COLUMN, _LAST_COLUMN, _COUNT, _NEXT, _GROUP, _SUPPORT = range(8)
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's.


@writable
class Draws(NamedTuple):
    state: np.ndarray  # Of the random numbers.
    domains: np.ndarray  # Each different one that was drawn.
    newest: np.ndarray  # Domains are chained by their start: this is the last for each, and _NEXT leads on.
    edges: np.ndarray  # For one group, how many domains start and stop at each residue.
    groups: np.ndarray  # Start, stop and support.
    odds: np.ndarray  # Each column's, for all letters: two vectors.
    mixture: np.ndarray  # Their sum over the columns that one domain uses.
    biased: np.ndarray  # For each residue, the bits that it scores by composition alone.

    @classmethod
    def of(cls, residues: int, stripes: int) -> "Draws":
        size = _PER_RESIDUE * residues + _DRAWS
        return cls(
            np.zeros(1, np.uint64),
            np.empty((size, 8), np.int32),
            np.empty(residues + 1, np.int32),
            np.empty((residues + 1, 2), np.int32),
            np.empty((size, 3), np.int32),
            np.zeros((stripes * WIDTH, 2 * WIDTH), np.float32),
            np.zeros(2 * WIDTH, np.float32),
            np.empty(residues),
        )


@helper
def _random(state: np.ndarray) -> float:
    state[0] = state[0] * _MULTIPLIER + _INCREMENT
    return np.int64(state[0] >> np.uint64(40)) / (1 << 24)


@helper
def draw_domains(codes: np.ndarray, task: Task, room: Room, draws: Draws) -> int:
    """From Forward's kept cells, the same in every run. Returns how many different ones there are."""
    draws.state[0], count, onward = 0, 0, moves(task)[2]
    for place in range(len(codes)):
        draws.newest[place], draws.biased[place] = -1, _DRAWS
    for column in range(task.stripes * WIDTH):
        for code in range(LETTERS):
            draws.odds[column, code] = room.profile[
                place_of(column, task.stripes, STRIPE) + (ODDS + code) * WIDTH
            ]
    for _ in range(_DRAWS):
        row = len(codes)
        while row > 0:
            if _random(draws.state) * room.sums[row, AFTER] >= room.sums[row, END] * onward:
                row -= 1
                continue
            stop, last = row, _draw_end(row, task, room, _random(draws.state))
            row, first = _draw_start(row, last, task, room, draws)
            _add_mixture(codes[row:stop], draws.mixture, draws.biased[row:stop])
            count = _count(draws, count, row, stop, first, last)
            before, after = room.sums[row, BEFORE], room.sums[row, AFTER]
            if _random(draws.state) * (before + after) < before:
                break
    for place in range(len(codes)):
        draws.biased[place] = np.log2(max(draws.biased[place] / _DRAWS, _LEAST_ODDS))
    return count


@helper
def _add_mixture(codes: np.ndarray, mixture: np.ndarray, biased: np.ndarray) -> None:
    """In this draw, a domain's residues have its columns' mean odds, and not 1. HMMER skips the first."""
    mixture[UNKNOWN], share = 0, 1 / len(codes)
    for code in range(UNKNOWN):
        mixture[UNKNOWN] += mixture[code] / UNKNOWN
    for place in range(1, len(codes)):
        biased[place] += mixture[codes[place]] * share - 1


@helper
def _draw_end(row: int, task: Task, room: Room, chance: float) -> int:
    """The column of a domain's last match."""
    left, column = chance * room.sums[row, END], 0
    for stripe in range(task.stripes):
        cell, exits = row * task.stride + stripe * CELL + MATCH, stripe * STRIPE + EXIT * WIDTH
        whole = simd.total(simd.load(room.cells, cell) * simd.load(room.profile, exits))
        if left >= whole and stripe < task.stripes - 1:
            left -= whole
            continue
        for lane in range(WIDTH):
            weight = room.cells[cell + lane] * room.profile[exits + lane]
            if weight > 0 and left >= 0:
                column, left = lane * task.stripes + stripe, left - weight
        break
    return column


@helper
def _draw_start(row: int, column: int, task: Task, room: Room, draws: Draws) -> tuple[int, int]:
    """Walk back from a match. Returns the residue and the column at which its domain starts."""
    profile, cells, state, leave = room.profile, room.cells, MATCH, moves(task)[0]
    random, mixture = draws.state, draws.mixture
    for half in (0, WIDTH):
        simd.store(mixture, half, simd.load(draws.odds[column], half))
    while row > 1 and (column > 0 or state == INSERTION):
        entry = profile[place_of(column, task.stripes, STRIPE) + ENTRY * WIDTH] if state == MATCH else 0
        row, column = row - (state != DELETION), column - (state != INSERTION)
        at, cell = (
            place_of(column, task.stripes, STRIPE),
            row * task.stride + place_of(column, task.stripes, CELL),
        )
        match, insertion, deletion = cells[cell + MATCH], cells[cell + INSERTION], cells[cell + DELETION]
        if state == MATCH:
            match, insertion = match * profile[at + MM * WIDTH], insertion * profile[at + IM * WIDTH]
            deletion *= profile[at + DM * WIDTH]
        elif state == INSERTION:
            match, insertion = match * profile[at + MI * WIDTH], insertion * profile[at + II * WIDTH]
            deletion = np.float32(0)
        else:
            match, deletion = match * profile[at + MD * WIDTH], deletion * profile[at + DD * WIDTH]
            insertion = np.float32(0)
        begin = entry * leave * (room.sums[row, BEFORE] + room.sums[row, AFTER])
        left = _random(random) * (begin + match + insertion + deletion) - begin
        if left < 0:
            return row, column + 1
        state = MATCH if left <= match else INSERTION if left <= match + insertion else DELETION
        if state != DELETION:
            for half in (0, WIDTH):
                simd.store(mixture, half, simd.load(mixture, half) + simd.load(draws.odds[column], half))
    return row - 1, column


@helper
def _count(draws: Draws, count: int, start: int, stop: int, first: int, last: int) -> int:
    known = draws.newest[start]
    while known >= 0:
        own = draws.domains[known]
        if own[_STOP] == stop and own[_FIRST_COLUMN] == first and own[_LAST_COLUMN] == last:
            own[_COUNT] += 1
            return count
        known = own[_NEXT]
    if count == len(draws.domains):
        return count
    own = draws.domains[count]
    own[_START], own[_STOP], own[_FIRST_COLUMN], own[_LAST_COLUMN] = start, stop, first, last
    own[_COUNT], own[_NEXT], own[_GROUP], own[_SUPPORT] = 1, draws.newest[start], count, 0
    draws.newest[start] = count
    return count + 1


@helper
def group_domains(draws: Draws, residues: int, count: int) -> int:
    """By single linkage. Fills `groups` with those that have support and no better rival, and counts them."""
    domains, groups, found = draws.domains[:count], draws.groups, 0
    for one in range(count):
        for start in range(domains[one, _START], domains[one, _STOP]):
            _link(draws, one, start)
    for one in range(count):
        domains[one, _GROUP] = _root(domains, one)
        domains[domains[one, _GROUP], _SUPPORT] += domains[one, _COUNT]
    for root in range(count):
        if domains[root, _SUPPORT] >= _LEAST_SUPPORT * _DRAWS:
            groups[found, 0], groups[found, 1] = _envelope(draws, residues, count, root)
            groups[found, 2] = domains[root, _SUPPORT]
            found += 1
    for one in range(found):
        for other in range(one):
            if _overlap(groups[one, 0], groups[one, 1], groups[other, 0], groups[other, 1]):
                loser = other if abs(groups[one, 2]) > abs(groups[other, 2]) else one
                groups[loser, 2] = -abs(groups[loser, 2])
    kept = 0
    for one in range(found):
        if groups[one, 2] > 0 and groups[one, 0] < groups[one, 1]:
            groups[kept, 0], groups[kept, 1] = groups[one, 0], groups[one, 1]
            kept += 1
    return kept


@helper
def _link(draws: Draws, one: int, start: int) -> None:
    """Join a domain's group with those of the domains that start at `start` and agree with it."""
    own, other = draws.domains[one], draws.newest[start]
    while other >= 0:
        theirs = draws.domains[other]
        at_start = own[_START] - own[_FIRST_COLUMN] - theirs[_START] + theirs[_FIRST_COLUMN]
        at_end = own[_STOP] - own[_LAST_COLUMN] - theirs[_STOP] + theirs[_LAST_COLUMN]
        if (
            own[_GROUP] != theirs[_GROUP]
            and min(abs(at_start), abs(at_end)) <= _DIAGONALS
            and _overlap(own[_START], own[_STOP], theirs[_START], theirs[_STOP])
            and _overlap(own[_FIRST_COLUMN], own[_LAST_COLUMN], theirs[_FIRST_COLUMN], theirs[_LAST_COLUMN])
        ):
            mine, joined = _root(draws.domains, one), _root(draws.domains, np.int64(other))
            lower = min(mine, joined)
            draws.domains[max(mine, joined), _GROUP] = own[_GROUP] = theirs[_GROUP] = lower
        other = theirs[_NEXT]


@helper
def _root(domains: np.ndarray, one: int) -> int:
    while domains[one, _GROUP] != one:
        one = domains[one, _GROUP]
    return one


@helper
def _overlap(start: int, stop: int, other_start: int, other_stop: int) -> bool:
    shared = min(stop, other_stop) - max(start, other_start)
    return shared >= _OVERLAP * min(stop - start, other_stop - other_start)


@helper
def _envelope(draws: Draws, residues: int, count: int, root: int) -> tuple[int, int]:
    edges, start, stop = draws.edges, 0, residues
    for place in range(residues + 1):
        edges[place, 0] = edges[place, 1] = 0
    most_starts = most_stops = 0
    for own in draws.domains[:count]:
        if own[_GROUP] == root:
            edges[own[_START], 0] += own[_COUNT]
            edges[own[_STOP], 1] += own[_COUNT]
            most_starts, most_stops = (
                max(most_starts, edges[own[_START], 0]),
                max(most_stops, edges[own[_STOP], 1]),
            )
    enough = _LEAST_AT_EDGE * min(draws.domains[root, _SUPPORT], _DRAWS)
    while edges[start, 0] < min(enough, most_starts):
        start += 1
    while edges[stop, 1] < min(enough, most_stops):
        stop -= 1
    return start, stop
