"""Searching whole queries, and then whatever their calls leave unexplained: fusions, insertions, repeats."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments, identical
from classifier.core.options import Options
from classifier.core.ragged import Ranges, expand, highest, later_others, uncovered
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.calls import DRAFT, draft_calls
from classifier.methods.default.searching.candidates import find_candidates, overlap
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import Matches, find_matches
from classifier.methods.default.searching.votes import Votes
from classifier.model.engines import Confidence

_SHORTEST_REST = 30
_FEEBLE_BITS = 45  # A claim that rides on a stronger one in its alignment may hide a better answer.
_ROUNDS = 40
# From this round on, a long rest is taken for a repeat, and searched in its middle, which halves it.
_REPEAT_ROUND, _WINDOW_COPIES = 2, 3


class Drafted(NamedTuple):
    calls: np.ndarray  # DRAFT, in order of record.
    alignments: Alignments  # With proteins; for a profile, with its centre.
    by_profile: np.ndarray
    twins: np.ndarray  # See `Database.twins_of`.
    votes: Votes  # Of the whole queries.


class Pieces(NamedTuple):
    record: np.ndarray
    start: np.ndarray
    end: np.ndarray
    window: np.ndarray  # If not zero, only so much of its middle is searched.

    @property
    def searched(self) -> Ranges:
        spare = np.maximum(self.end - self.start - self.window, 0) // 2 * (self.window > 0)
        return Ranges(self.record, self.start + spare, self.end - spare)


def search_in_rounds(database: Database, judge: Confidence, queries: Sequences, options: Options) -> Drafted:
    nothing = np.zeros(queries.size, np.int64)
    pieces = Pieces(np.arange(queries.size), nothing, queries.lengths, nothing)
    twins = database.twins_of(queries)
    own_calls, own = _twin_calls(database, queries, twins)
    calls, found, by_profile = [own_calls], [own], [np.zeros(len(own.table), bool)]
    for round_ in range(_ROUNDS):
        record, start, end = pieces.searched
        origin = queries.starts[record]
        parts = queries.cut(origin + start, origin + end) if round_ else queries
        matches = find_matches(database, parts, options.sensitive)
        if round_ == 0:
            votes = matches.votes
        drafts = draft_calls(
            database, judge, matches, find_candidates(database, matches), options, round_ == 0
        )
        drafts = drafts[twins[record[drafts["record"]]] < 0]
        pieces = _rest(pieces, drafts[drafts["assigned"]], matches.both.table, round_)
        found.append(_placed(database, matches, record, start))
        by_profile.append(np.arange(len(matches.both.table)) >= len(matches.proteins.table))
        for name in ("start", "end", "gap_start", "gap_end"):
            drafts[name] += start[drafts["record"]]
        drafts["record"] = record[drafts["record"]]
        drafts["alignment"] += sum(len(earlier.table) for earlier in found[:-1])
        calls.append(drafts)
        if not len(pieces.record):
            break
    rounds = np.repeat(np.arange(len(calls)), list(map(len, calls)))
    return Drafted(
        _reconciled(np.concatenate(calls), rounds),
        Alignments.join(*found),
        np.concatenate(by_profile),
        twins,
        votes,
    )


def _twin_calls(database: Database, queries: Sequences, twins: np.ndarray) -> tuple[np.ndarray, Alignments]:
    """A query that is in the reference has the families that it has there."""
    record = np.flatnonzero(twins >= 0)
    found = identical(queries, record, twins[record], database.substitution)
    owner, domain = database.proteins.domains_of(twins[record])
    calls = np.zeros(len(owner), DRAFT)
    for name in ("family", "start", "end", "exact"):
        calls[name] = database.proteins.domains[name][domain]
    calls["record"], calls["protein"], calls["alignment"] = record[owner], twins[record[owner]], owner
    calls["confidence"], calls["identity"], calls["bits"], calls["centres"] = 1, 1, found.bits[owner], -1
    calls["match"] = -1
    calls["assigned"] = calls["clan"] = calls["family"] != database.hierarchy.outsider
    return calls, found


def _placed(database: Database, matches: Matches, record: np.ndarray, start: np.ndarray) -> Alignments:
    found = matches.both.moved(record, start)
    profiles = found.table["target"][len(matches.proteins.table) :]
    profiles[:] = database.centres[profiles]
    return found


def _rest(pieces: Pieces, calls: np.ndarray, alignments: np.ndarray, round_: int) -> Pieces:
    """What lies before, between and after the calls' alignments, and in their long insertions."""
    used, which = np.unique(calls["alignment"], return_inverse=True)
    feeble = calls["bits"] < np.minimum(_FEEBLE_BITS, highest(which, calls["bits"], len(used))[which] / 2)
    holes = Ranges(which, *(np.where(feeble, calls[end], calls[f"gap_{end}"]) for end in ("start", "end")))
    holes = holes.take(feeble | (holes.end - holes.start >= _SHORTEST_REST))
    explained = uncovered(alignments["query_start"][used], alignments["query_end"][used], holes)
    piece = alignments["query"][used[explained.owner]]
    shift = pieces.searched.start[piece]
    rest = uncovered(pieces.start, pieces.end, Ranges(piece, explained.start + shift, explained.end + shift))
    longest = highest(piece, explained.end - explained.start, len(pieces.record)).astype(np.int64)
    # A piece with no call is done with, unless only its window has been searched.
    rest = rest.take(
        ((longest > 0) | (pieces.window > 0))[rest.owner] & (rest.end - rest.start >= _SHORTEST_REST)
    )
    window = _WINDOW_COPIES * longest[rest.owner] * (round_ >= _REPEAT_ROUND)
    return Pieces(
        pieces.record[rest.owner], rest.start, rest.end, window * (rest.end - rest.start > 2 * window)
    )


def _reconciled(calls: np.ndarray, rounds: np.ndarray) -> np.ndarray:
    """A feeble call that was searched again gives way to a stronger one, or stands. A host is cut in two."""
    order = np.argsort(calls["record"], kind="stable")
    calls, rounds = calls[order], rounds[order]
    assigned = np.flatnonzero(calls["assigned"])
    order, first, stop = later_others(calls["record"][assigned], calls["alignment"][assigned])
    one, other = (assigned[order[each]] for each in expand(first, stop))
    start, end, gap_start, gap_end = (calls[name] for name in ("start", "end", "gap_start", "gap_end"))
    shared = overlap(start[one], end[one], start[other], end[other])
    one, other, shared = one[shared > 0], other[shared > 0], shared[shared > 0]
    host = np.zeros(len(calls), bool)
    for outer, inner in ((one, other), (other, one)):
        inserted = overlap(gap_start[outer], gap_end[outer], start[inner], end[inner])
        nested = (2 * inserted > end[inner] - start[inner]) & (inserted >= _SHORTEST_REST // 2)
        host[outer[nested]], shared = True, np.where(nested, 0, shared)
    clash = (rounds[one] < rounds[other]) & (
        2 * shared > np.minimum((end - start)[one], (end - start)[other])
    )
    # Searched alone, a stretch scores a little more, so the later call must be clearly stronger.
    loser = np.where(calls["bits"][other] > 1.5 * calls["bits"][one], one, other)[clash]
    kept = ~np.isin(np.arange(len(calls)), loser)
    calls = np.repeat(calls[kept], 1 + host[kept])
    halves = np.flatnonzero(np.repeat(host[kept], 1 + host[kept]))
    calls["end"][halves[::2]], calls["start"][halves[1::2]] = (
        calls["gap_start"][halves[::2]],
        calls["gap_end"][halves[1::2]],
    )
    return calls
