"""The labelled neighbours that back a call."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments, lengths
from classifier.align.bands import align_relatives
from classifier.compiled.nearest import nearest
from classifier.core.options import DEFAULT_NEIGHBOURS
from classifier.core.ragged import firsts, ranks, repeated
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.candidates import overlap
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.rounds import Drafted
from classifier.methods.hits import evalues
from classifier.output.findings import same_record

CHANCE = 10
"""The E-value above which an alignment is not shown, unless an assigned region has no other."""

_CONVINCING = 1e-3  # If no pair is this good, the profile's alignment says more.
_WORTH_NEIGHBOURS = 0.15  # A less confident guess gets only the one that it rests on.
_FEWEST_VOTES = 2.5
_CLOSE = 0.5  # The identity from which votes find the best neighbour.
_FLANK = 15  # Around one copy of a repeat, to align its neighbours with.
_FOUND, _BY_PROFILE, _FILLER = range(3)


class Evidence(NamedTuple):
    found: Alignments  # Compact; each record's best first.
    evalues: np.ndarray
    listed: np.ndarray  # Marks one alignment of each record and protein.
    by_profile: np.ndarray
    filler: np.ndarray  # Only there to make up k. No filler leads, so that the table does not depend on k.
    call: np.ndarray  # Pairs of a call and an alignment that backs it.
    hit: np.ndarray


def gather_evidence(
    database: Database, queries: Sequences, vectors: np.ndarray, drafted: Drafted, shown: np.ndarray, k: int
) -> Evidence:
    """Align members of the families of the `shown` calls, until each has k."""
    calls, votes = drafted.calls[shown], drafted.votes
    record = calls["record"]
    pool = _Pool(database, queries, calls)
    pool.add(drafted.alignments.take(~drafted.by_profile), _FOUND)

    def nearest_in(ranges: np.ndarray, count: int) -> np.ndarray:
        return nearest(database.vectors, vectors[record], count, ranges[:, None], database.hidden)[0]

    worthwhile = calls["assigned"] | (calls["confidence"] >= _WORTH_NEIGHBOURS)
    voted = np.where(votes.counts[record] >= _FEWEST_VOTES, votes.proteins[record], -1)
    remote = (calls["centres"][:, 0] >= 0) | (calls["identity"] < _CLOSE)
    call, place = np.nonzero((voted >= 0) & (remote[:, None] | (k > 1)))
    members = np.full_like(voted, -1)
    members[call, place] = np.where(
        database.belong(voted[call, place], calls["family"][call]), voted[call, place], -1
    )

    def fill(wanted: np.ndarray, count: int, kind: int) -> None:
        """The profiles' centres, the best voted, and then the nearest vectors in the claim's own company."""
        call, hit = pool.backing()
        missing = wanted * (count - np.bincount(call, pool.evalues[hit] <= CHANCE, len(calls)))
        own = np.where(missing > 0, calls["protein"], -1)
        theirs = np.where(own >= 0, database.proteins.representative[own], -1)
        near = [
            nearest_in(database.in_clusters(database.cluster_of(own)), count),
            nearest_in(database.in_representatives(theirs), 2 * count),
        ]
        pool.align(np.hstack([calls["centres"], members, *near]), missing, kind)

    # Votes have found a close query's best neighbours. For a remote one, any of several could be the best.
    fill(remote & worthwhile, DEFAULT_NEIGHBOURS, _FOUND)
    call, hit = pool.backing()
    convinced = np.bincount(call, pool.evalues[hit] <= _CONVINCING, len(calls)) > 0
    claimed = calls["alignment"][~convinced & (calls["alignment"] >= 0)]
    pool.add(drafted.alignments.take(np.unique(claimed[drafted.by_profile[claimed]])), _BY_PROFILE)

    pool.align_repeats_whole(_FOUND)
    if k > 1:
        fill(worthwhile, k, _FILLER)
        pool.align_repeats_whole(_FILLER)
    return pool.shown(np.flatnonzero(shown))


class _Pool:
    """The alignments of a batch so far, in order of record."""

    def __init__(self, database: Database, queries: Sequences, calls: np.ndarray) -> None:
        self._database, self._queries, self._calls = database, queries, calls
        self._found, self._kinds = Alignments.none(), np.zeros(0, int)
        self.evalues, self._tried = np.zeros(0), np.zeros(0, int)
        keys = calls["record"].astype(np.int64) << 32 | calls["family"]
        _, which, copies = np.unique(keys, return_inverse=True, return_counts=True)
        self._repeated = copies[which] > 1
        self._called = np.bincount(calls["record"], minlength=queries.size) > 0

    def add(self, more: Alignments, kind: int) -> None:
        more = more.take((more.table["pairs"] > 0) & self._called[more.table["query"]])
        database = self._database
        searched = database.clusters.profiles.centres if kind == _BY_PROFILE else database.proteins.sequences
        self.evalues = np.append(self.evalues, evalues(self._queries, more, len(searched.letters)))
        self._found = Alignments.join(self._found, more)
        self._kinds = np.append(self._kinds, np.full(len(more.table), kind))
        self._reorder(np.argsort(self._found.table["query"], kind="stable"))

    def _reorder(self, order: np.ndarray) -> None:
        self._found, self._kinds, self.evalues = (
            self._found.take(order),
            self._kinds[order],
            self.evalues[order],
        )

    def backing(self) -> tuple[np.ndarray, np.ndarray]:
        """A neighbour backs a call if it has the family, and its alignment covers half of the region."""
        calls, table = self._calls, self._found.table
        call, hit = same_record(calls, table["query"])
        start, end = calls["start"][call], calls["end"][call]
        covers = 2 * overlap(start, end, table["query_start"][hit], table["query_end"][hit]) >= end - start
        call, hit = call[covers], hit[covers]
        belongs = self._database.belong(table["target"][hit], calls["family"][call])
        return call[belongs], hit[belongs]

    def align(self, proteins: np.ndarray, most: np.ndarray, kind: int) -> None:
        """The first few of each call's `proteins` that are new. A repeat's copy is aligned on its own."""
        calls, table, size = self._calls, self._found.table, self._database.proteins.size
        count, record = self._queries.size, calls["record"].astype(np.int64)
        window = np.where(self._repeated, count + np.arange(len(calls)), record)
        call, hit = self.backing()
        known = np.append(
            self._tried,
            np.append(table["query"] * size + table["target"], window[call] * size + table["target"][hit]),
        )
        wanting = np.flatnonzero(most > 0)
        proteins = proteins[wanting]
        keys = window[wanting, None] * size + proteins
        new = (proteins >= 0) & ~self._database.hidden[proteins] & ~repeated(proteins)
        new[new] = ~np.isin(keys[new], known)
        new &= new.cumsum(axis=1) <= most[wanting, None]
        keys, first = np.unique(keys[new], return_index=True)
        self._tried = np.append(self._tried, keys)
        call = wanting[np.nonzero(new)[0][first]]
        self._align(call, keys % size, self._repeated[call], kind)

    def align_repeats_whole(self, kind: int) -> None:
        """A neighbour of one copy may match more of the query, and is listed with its best alignment."""
        call, hit = self.backing()
        own = self._repeated[call] & ((self._kinds[hit] == _FILLER) == (kind == _FILLER))
        call, protein = call[own], self._found.table["target"][hit[own]]
        _, first = np.unique(self._calls["record"][call].astype(np.int64) << 32 | protein, return_index=True)
        self._align(call[first], protein[first], np.zeros(len(first), bool), kind)

    def _align(self, call: np.ndarray, protein: np.ndarray, alone: np.ndarray, kind: int) -> None:
        """Each protein with its call's query, or with the call's region `alone`."""
        if not len(call):
            return
        calls = self._calls[call]
        record = calls["record"].astype(np.int64)
        start, end = np.where(alone, calls["start"] - _FLANK, 0).clip(0), lengths(self._queries, record)
        end = np.where(alone, np.minimum(calls["end"] + _FLANK, end), end)
        _, one, window = np.unique(np.where(alone, -1 - call, record), return_index=True, return_inverse=True)
        origin = self._queries.starts[record[one]]
        windows = self._queries.cut(origin + start[one], origin + end[one])
        found = align_relatives(windows, self._database.protein_targets, window, protein)
        self.add(found.moved(record[one], start[one]), kind)

    def shown(self, numbers: np.ndarray) -> Evidence:
        """`numbers` are those that the calls have among all."""
        table, proteins = self._found.table, self._database.proteins.sequences
        excess = np.abs(lengths(proteins, table["target"]) - lengths(self._queries, table["query"]))
        self._reorder(
            np.lexsort((table["target"], excess, -table["matches"], -self._found.bits, table["query"]))
        )
        call, hit = self.backing()
        # The same protein may have been aligned with the same region twice.
        keys = call * self._database.proteins.size + self._found.table["target"][hit]
        once = np.sort(firsts(keys, self._kinds[hit] == _FILLER))
        call, hit = call[once], hit[once]
        kept = self.evalues <= CHANCE
        leads = np.flatnonzero(self._kinds[hit] != _FILLER)
        leads = leads[ranks(call[leads]) == 0]
        calls = self._calls[call[leads]]
        kept[hit[leads[(calls["assigned"] | (calls["identity"] == 1)) & (calls["match"] < 0)]]] = True
        kinds, place = self._kinds[kept], np.cumsum(kept) - 1
        found, evalues = self._found.take(kept).compact(), self.evalues[kept]
        # The pair's own alignment goes before the profile's, if it is convincing.
        keys = found.table["query"] << 32 | found.table["target"]
        listed = np.zeros(len(keys), bool)
        listed[firsts(keys, (kinds == _BY_PROFILE) | (evalues > _CONVINCING))] = True
        call, hit = numbers[call[kept[hit]]], place[hit[kept[hit]]]
        return Evidence(found, evalues, listed, kinds == _BY_PROFILE, kinds == _FILLER, call, hit)
