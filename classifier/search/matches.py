"""Finding what a query aligns with: close proteins first, and profiles if none is close enough."""

from typing import NamedTuple

import numpy as np

from classifier.neighbours import nearest
from classifier.search.alignments import Alignments, align
from classifier.search.bands import align_relatives
from classifier.search.database import Database
from classifier.search.profiles import Profiles
from classifier.search.scan import Effort, scan
from classifier.search.seeds import masked
from classifier.search.sequences import Sequences
from classifier.search.votes import unit_vectors, vote

EFFORT = {
    False: Effort(substitutes=0, window=53, floor=47, profiles=5),
    True: Effort(substitutes=3, window=50, floor=42, profiles=32),
}

_ALWAYS_ALIGNED = 5
_FEWEST_VOTES = 4.5
_SHARE_OF_BEST_VOTES = 0.25
_CLOSE_IDENTITY = 0.5
_CLOSE_BITS = 80
_CLOSE_OVERHANG = 0.2  # Of the alignment's length.
_BAND = 64  # Diagonals on each side of a profile's best seed.


class Matches(NamedTuple):
    queries: Sequences
    tables: Profiles  # The queries as score tables.
    vectors: np.ndarray
    proteins: Alignments
    profiles: Alignments
    near_groups: np.ndarray
    scanned: np.ndarray  # Which queries were set against the profiles.

    @property
    def alignments(self) -> Alignments:
        return Alignments.join(self.proteins, self.profiles)


def embed(database: Database, queries: Sequences) -> np.ndarray:
    rows = vote(masked(queries), database.voters, database.arrays["projection"]).rows
    return unit_vectors(rows, database.arrays["offset"])


def find_matches(database: Database, queries: Sequences, sensitive: bool) -> Matches:
    arrays, plain = database.arrays, masked(queries)
    votes = vote(plain, database.voters, arrays["projection"])
    vectors = unit_vectors(votes.rows, arrays["offset"])
    enough = np.maximum(_FEWEST_VOTES, _SHARE_OF_BEST_VOTES * votes.counts[:, :1])
    # Past the first few, a protein is worth aligning only if it has other families than those before it.
    group = arrays["group"][votes.proteins]
    repeated = np.tril(group[:, :, None] == group[:, None, :], -1).any(axis=2)
    worthwhile = (votes.counts >= enough) & ((np.arange(group.shape[1]) < _ALWAYS_ALIGNED) | ~repeated)
    groups = np.where(votes.group_counts >= enough, votes.groups, -1)
    near, _ = nearest(arrays["vectors"], vectors, 1, database.members("group", groups), database.hidden)
    voted = np.where(worthwhile, votes.proteins, -1)
    near[(near == voted).any(axis=1)] = -1
    shortlist = np.hstack([voted, near])
    tables = Profiles.of(queries, arrays["substitution"])
    query = np.nonzero(shortlist >= 0)[0]
    proteins = align_relatives(database.proteins, tables, shortlist[shortlist >= 0], query).swapped()

    close = (proteins.identity >= _CLOSE_IDENTITY) & (proteins.bits >= _CLOSE_BITS)
    close &= proteins.overhang(queries, database.proteins) <= _CLOSE_OVERHANG * proteins.table["pairs"]
    scanned = np.bincount(proteins.table["query"], close, queries.size) == 0
    doubtful = np.flatnonzero(scanned)
    query, profile, diagonal = scan(
        plain.take(doubtful), database.sketches, database.index("column"), EFFORT[sensitive]
    )
    band = diagonal - _BAND, diagonal + _BAND - 1
    profiles = align(queries, database.profiles, doubtful[query], profile, band)
    return Matches(queries, tables, vectors, proteins, profiles, votes.groups, scanned)
