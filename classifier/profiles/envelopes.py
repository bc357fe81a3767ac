"""Where a query's domains lie, by the rules that HMMER 3's guide gives.

A region is a run of residues that probably belong to a domain. One that may hold several is split by
drawing alignments at random, each as often as it is likely, and grouping their domains.
"""

from typing import NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import helper, kernel, writable
from classifier.profiles.drawing import Draws, draw_domains, group_domains
from classifier.profiles.forward import (
    AHEAD,
    BEHIND,
    CELL,
    FIRST,
    LAST,
    Room,
    Stored,
    Task,
    backward,
    forward,
    load_profile,
)
from classifier.profiles.library import WIDTH

_INSIDE = 0.25  # A region has a residue that is this likely in a domain,
_EDGE = 0.1  # and reaches to where that falls under this.
_SEVERAL = 0.2  # The expected number of domains that end before a residue, and that begin after it.
# A region's cells are all kept, so one of more residues than both of these is cut between two domains.
_LONG_REGION, _PROFILE_LENGTHS = 4000, 2


class Pairs(NamedTuple):
    """In order of profile."""

    codes: np.ndarray  # Of all queries.
    starts: np.ndarray  # Of each pair's query.
    stops: np.ndarray
    profile: np.ndarray
    floor: np.ndarray  # The bits under which a pair is of no interest.


@writable
class Envelopes(NamedTuple):
    bits: np.ndarray  # Of each pair's whole query, not yet corrected for composition.
    found: np.ndarray  # Pair, start and end.


def find_envelopes(pairs: Pairs, stored: Stored) -> Envelopes:
    residues, columns = pairs.stops - pairs.starts, stored.lengths[pairs.profile]
    kept = np.minimum(residues, np.maximum(_LONG_REGION, _PROFILE_LENGTHS * columns))
    cells = ((kept + 1) * -(-columns // WIDTH) * CELL).max(initial=0)
    room = Room.of(columns.max(initial=1), residues.max(initial=0), cells)
    # Only what is written takes memory. No domain that counts is as short as four residues.
    out = Envelopes(np.zeros(len(residues)), np.empty(((residues // 4 + 1).sum(), 3), np.int32))
    count = _find(pairs, stored, room, Draws.of(kept.max(initial=0)), out)
    return Envelopes(out.bits, out.found[:count].astype(np.int64))


@helper
def null_bits(length: int) -> float:
    """Of the null model's choice of a length."""
    return length * np.log2(length / (length + 1)) - np.log2(length + 1)


@kernel
def _find(pairs: Pairs, stored: Stored, room: Room, draws: Draws, out: Envelopes) -> int:
    simd.flush_tiny(True)
    count = stripes = 0
    for pair, profile in enumerate(pairs.profile):
        if not pair or profile != pairs.profile[pair - 1]:
            stripes = load_profile(stored, profile, room)
        codes = pairs.codes[pairs.starts[pair] : pairs.stops[pair]]
        whole = Task(stripes, len(codes), True, 0)
        out.bits[pair] = forward(codes, whole, room) - null_bits(len(codes))
        if not out.bits[pair] >= pairs.floor[pair]:
            continue
        backward(codes, whole, room)
        longest, limit = (
            max(_LONG_REGION, _PROFILE_LENGTHS * stored.lengths[profile]),
            count + len(codes) // 4 + 1,
        )
        start, stop = _next_region(room.chances[1 : len(codes) + 1], np.int64(0), longest)
        while start < stop:
            groups, draws.groups[0, 0], draws.groups[0, 1] = 1, 0, stop - start
            if _holds_several(room.chances[start + 1 : stop + 1]):
                task = Task(stripes, len(codes), True, stripes * CELL)
                forward(codes[start:stop], task, room)
                groups = group_domains(draws, stop - start, draw_domains(stop - start, task, room, draws))
            for group in draws.groups[: min(groups, limit - count)]:
                found = out.found[count]
                found[0], found[1], found[2] = pair, start + group[0], start + group[1]
                count += 1
            start, stop = _next_region(room.chances[1 : len(codes) + 1], stop, longest)
    simd.flush_tiny(False)
    return count


@helper
def _next_region(chances: np.ndarray, start: int, longest: int) -> tuple[int, int]:
    """The first from `start` on; an empty one if there is none."""
    entered, cut, least = False, 0, np.inf
    for place in range(start, len(chances)):
        own = chances[place]
        inside = 1 - own[AHEAD] - own[BEHIND]
        if not entered:
            if inside - own[FIRST] < _EDGE or place - start >= longest // 2:
                start = place
            entered = inside >= _INSIDE
        elif inside - own[LAST] < _EDGE:
            return start, place + 1
        elif place - start >= longest // 2:
            if not inside - own[LAST] >= least:
                cut, least = place + 1, inside - own[LAST]
            if place + 1 - start >= longest:
                return start, cut
    return start, start


@helper
def _holds_several(chances: np.ndarray) -> bool:
    ended = beginning = 0.0
    for own in chances:
        beginning += own[FIRST]
    for own in chances:
        ended += own[LAST]
        if min(ended, beginning) >= _SEVERAL:
            return True
        beginning -= own[FIRST]
    return False
