"""Finding what a query aligns with: close proteins first, and profiles if none is close enough."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments, align
from classifier.align.bands import align_relatives
from classifier.align.seeds import masked
from classifier.compiled.nearest import nearest
from classifier.core.ragged import repeated
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.vectors import add_profiles, unit_vectors
from classifier.methods.default.searching.votes import Votes, vote
from classifier.profiles.extensions import Effort
from classifier.profiles.scan import scan

EFFORT = {
    False: Effort(substitutes=0, window=51, floor=44, profiles=5, further=55),
    True: Effort(substitutes=3, window=50, floor=42, profiles=32),
}

_ALWAYS_ALIGNED, _RUNNERS_UP = 3, 5
_IN_DOUBT = 2  # Standard deviations of the best count, within which a runner-up could be the better protein.
_FEWEST_VOTES = 4.5  # Chance hardly gives five shared seeds.
_SHORT_VOTES, _TWO_VOTES = 0.02, 1.5  # For each residue, and at the least: a fragment cannot have many.
_SHARE_OF_BEST_VOTES = 0.25
# A protein this close leaves the profiles nothing to add.
_CLOSE_IDENTITY = 0.4
_CLOSE_BITS = 80
_CLOSE_OVERHANG = 0.2  # Of the alignment's length.
_BAND = 64  # Diagonals on each side of a profile's best seed.


class Matches(NamedTuple):
    queries: Sequences
    votes: Votes  # Their rows include the profiles' scores.
    vectors: np.ndarray
    proteins: Alignments
    profiles: Alignments
    both: Alignments  # Proteins' alignments first.
    scanned: np.ndarray  # Which queries were set against the profiles.


def find_matches(database: Database, queries: Sequences, sensitive: bool) -> Matches:
    plain, embedding = masked(queries), database.embedding
    votes = vote(plain, database.voters, embedding.projection)
    fewest = np.clip(_SHORT_VOTES * queries.lengths, _TWO_VOTES, _FEWEST_VOTES)[:, None]
    enough = np.maximum(fewest, _SHARE_OF_BEST_VOTES * votes.counts[:, :1])
    # Past the first few, a protein must have a chance of being the best, or bring other families.
    place, best = np.arange(votes.counts.shape[1]), votes.counts[:, :1]
    in_doubt = (place < _RUNNERS_UP) & (votes.counts >= best - _IN_DOUBT * np.sqrt(best))
    other = ~repeated(database.proteins.representative[votes.proteins])
    worthwhile = (votes.counts >= enough) & ((place < _ALWAYS_ALIGNED) | in_doubt | other)
    similar = np.where(votes.representative_counts >= enough, votes.representatives, -1)
    vectors = unit_vectors(votes, embedding.offset)
    near, _ = nearest(database.vectors, vectors, 1, database.in_representatives(similar), database.hidden)
    voted = np.where(worthwhile, votes.proteins, -1)
    near[(near == voted).any(axis=1)] = -1
    shortlist = np.hstack([voted, near])
    query = np.nonzero(shortlist >= 0)[0]
    proteins = align_relatives(queries, database.protein_targets, query, shortlist[shortlist >= 0])

    close = (proteins.identity >= _CLOSE_IDENTITY) & (proteins.bits >= _CLOSE_BITS)
    close &= (
        proteins.overhang(queries, database.proteins.sequences) <= _CLOSE_OVERHANG * proteins.table["pairs"]
    )
    scanned = np.bincount(proteins.table["query"], close, queries.size) == 0
    doubtful = np.flatnonzero(scanned)
    clusters = database.clusters
    query, profile, diagonal = scan(
        plain.take(doubtful), database.sketches, clusters.lookup.seeds, EFFORT[sensitive]
    )
    profiles = align(
        queries, database.profile_targets, doubtful[query], profile, (diagonal - _BAND, diagonal + _BAND - 1)
    )
    theirs = database.proteins.representative[database.centres[profiles.table["target"]]]
    votes = add_profiles(votes, profiles.table["query"], profiles.bits, embedding.projection[theirs])
    vectors = unit_vectors(votes, embedding.offset)
    return Matches(queries, votes, vectors, proteins, profiles, Alignments.join(proteins, profiles), scanned)
