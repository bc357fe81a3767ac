"""Where a query's domains lie, by the rules that HMMER 3's guide gives.

A region is a run of residues that probably belong to a domain. One that may hold several is split by
drawing alignments at random, each as often as it is likely, and grouping their domains.
"""

from typing import NamedTuple

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import helper, kernel, writable
from classifier.profiles.drawing import Draws, draw_domains, group_domains
from classifier.profiles.filters import Filters, null_bits, passes_filters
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
_SHORTEST = 4  # A query has at most one domain for so many residues.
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
    between: np.ndarray  # What its regions score by composition, beyond what its envelopes do.
    found: np.ndarray  # Pair, start and end.
    composition: np.ndarray  # What each scores by composition; NaN unless alignments were drawn.


def find_envelopes(pairs: Pairs, stored: Stored, filters: Filters) -> Envelopes:
    residues, columns = pairs.stops - pairs.starts, stored.lengths[pairs.profile]
    kept = np.minimum(residues, np.maximum(_LONG_REGION, _PROFILE_LENGTHS * columns))
    stripes = -(-columns // WIDTH)
    room = Room.of(
        columns.max(initial=1), residues.max(initial=0), ((kept + 1) * stripes * CELL).max(initial=0)
    )
    most = (residues // _SHORTEST + 1).sum()  # Only what is written takes memory.
    bits, between = np.zeros((2, len(residues)))
    out = Envelopes(bits, between, np.empty((most, 3), np.int32), np.empty(most))
    count = _find(pairs, stored, filters, room, Draws.of(kept.max(initial=0), stripes.max(initial=1)), out)
    return out._replace(found=out.found[:count].astype(np.int64), composition=out.composition[:count].copy())


@kernel
def _find(pairs: Pairs, stored: Stored, filters: Filters, room: Room, draws: Draws, out: Envelopes) -> int:
    simd.flush_tiny(True)
    count = stripes = 0
    for pair, profile in enumerate(pairs.profile):
        if not pair or profile != pairs.profile[pair - 1]:
            stripes = load_profile(stored, profile, room)
        codes, columns = pairs.codes[pairs.starts[pair] : pairs.stops[pair]], stored.lengths[profile]
        task = Task(stripes, len(codes), True, 0)
        bits = out.bits[pair] = forward(codes, task, room) - null_bits(len(codes))
        if bits >= pairs.floor[pair] and passes_filters(codes, bits, filters, profile, columns, task, room):
            backward(codes, task, room)
            longest = max(_LONG_REGION, _PROFILE_LENGTHS * columns)
            count = _add_envelopes(
                codes, pair, longest, Task(stripes, len(codes), True, stripes * CELL), room, draws, out, count
            )
    simd.flush_tiny(False)
    return count


@helper
def _add_envelopes(
    codes: np.ndarray,
    pair: int,
    longest: int,
    task: Task,
    room: Room,
    draws: Draws,
    out: Envelopes,
    count: int,
) -> int:
    """Write one pair's after the `count` so far, and return the new count."""
    chances, limit = room.chances[1 : len(codes) + 1], count + len(codes) // _SHORTEST + 1
    start, stop = _next_region(chances, np.int64(0), longest)
    while start < stop:
        drawn = _holds_several(chances[start:stop])
        groups, draws.groups[0, 0], draws.groups[0, 1] = 1, 0, stop - start
        if drawn:
            forward(codes[start:stop], task, room)
            groups = group_domains(draws, stop - start, draw_domains(codes[start:stop], task, room, draws))
            out.between[pair] += _total(draws.biased[: stop - start])
        for group in draws.groups[: min(groups, limit - count)]:
            found, out.composition[count] = out.found[count], np.nan
            found[0], found[1], found[2] = pair, start + group[0], start + group[1]
            if drawn:
                out.composition[count] = _total(draws.biased[group[0] : group[1]])
                out.between[pair] -= out.composition[count]
            count += 1
        start, stop = _next_region(chances, stop, longest)
    return count


@helper
def _total(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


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
