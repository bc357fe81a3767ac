"""Finding what a query aligns with: close proteins first, and profiles if none is close enough."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments, align
from classifier.align.bands import align_relatives
from classifier.align.scoring import score_tables
from classifier.align.seeds import masked
from classifier.align.tables import Profiles
from classifier.compiled.nearest import nearest
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.votes import Voters, unit_vectors, vote
from classifier.model.engines import Embedding
from classifier.profiles.scan import Effort, scan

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
    near_representatives: np.ndarray
    scanned: np.ndarray  # Which queries were set against the profiles.

    @property
    def alignments(self) -> Alignments:
        return Alignments.join(self.proteins, self.profiles)


def embed(voters: Voters, embedding: Embedding, queries: Sequences) -> np.ndarray:
    return unit_vectors(vote(masked(queries), voters, embedding.projection).rows, embedding.offset)


def find_matches(database: Database, queries: Sequences, sensitive: bool) -> Matches:
    plain = masked(queries)
    votes = vote(plain, database.voters, database.embedding.projection)
    vectors = unit_vectors(votes.rows, database.embedding.offset)
    enough = np.maximum(_FEWEST_VOTES, _SHARE_OF_BEST_VOTES * votes.counts[:, :1])
    # Past the first few, a protein is worth aligning only if it has other families than those before it.
    theirs = database.proteins.representative[votes.proteins]
    repeated = np.tril(theirs[:, :, None] == theirs[:, None, :], -1).any(axis=2)
    worthwhile = (votes.counts >= enough) & ((np.arange(theirs.shape[1]) < _ALWAYS_ALIGNED) | ~repeated)
    similar = np.where(votes.representative_counts >= enough, votes.representatives, -1)
    near, _ = nearest(database.vectors, vectors, 1, database.in_representatives(similar), database.hidden)
    voted = np.where(worthwhile, votes.proteins, -1)
    near[(near == voted).any(axis=1)] = -1
    shortlist = np.hstack([voted, near])
    tables = score_tables(queries, database.substitution)
    query = np.nonzero(shortlist >= 0)[0]
    proteins = align_relatives(
        database.proteins.sequences, tables, shortlist[shortlist >= 0], query
    ).swapped()

    close = (proteins.identity >= _CLOSE_IDENTITY) & (proteins.bits >= _CLOSE_BITS)
    close &= (
        proteins.overhang(queries, database.proteins.sequences) <= _CLOSE_OVERHANG * proteins.table["pairs"]
    )
    scanned = np.bincount(proteins.table["query"], close, queries.size) == 0
    doubtful = np.flatnonzero(scanned)
    query, profile, diagonal = scan(
        plain.take(doubtful), database.sketches, database.clusters.lookup.seeds, EFFORT[sensitive]
    )
    band = diagonal - _BAND, diagonal + _BAND - 1
    profiles = align(queries, database.clusters.profiles, doubtful[query], profile, band)
    return Matches(queries, tables, vectors, proteins, profiles, votes.representatives, scanned)
