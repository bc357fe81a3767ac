"""The labelled neighbours that back a call."""

import numpy as np

from classifier.align.alignments import Alignments
from classifier.align.bands import Band, align_relatives
from classifier.compiled.nearest import nearest
from classifier.core.ragged import expand
from classifier.methods.default.searching.candidates import Candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import Matches


def gather_neighbours(
    database: Database,
    matches: Matches,
    candidates: Candidates,
    chosen: np.ndarray,
    worthwhile: np.ndarray,
    k: int,
) -> tuple[Alignments, np.ndarray]:
    """Align members of the `chosen` families: one each, or k where `worthwhile`. Say which are mere fillers.

    A filler never becomes the nearest neighbour, so that the result table does not depend on k.
    """
    size, found = database.proteins.size, matches.proteins
    query, family, claim = candidates.query[chosen], candidates.family[chosen], candidates.claim[chosen]
    known = np.sort(found.table["query"] * size + found.table["target"])

    def nearest_in(ranges: np.ndarray, count: int) -> np.ndarray:
        return nearest(database.vectors, matches.vectors[query], count, ranges, database.hidden)[0]

    def unaligned(proteins: np.ndarray, most: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """The first few of each call's proteins that are new: the pairs' keys, and their calls."""
        keys = query[:, None] * size + proteins
        new = (proteins >= 0) & ~np.isin(keys, known)
        new &= new.cumsum(axis=1) <= most
        keys, first = np.unique(keys[new], return_index=True)
        return keys, np.nonzero(new)[0][first]

    # The two best profiles' centres, and the best one's member that is nearest in the embedding.
    centres = np.append(candidates.claims.protein, -1)[candidates.of_profiles[chosen, :2]]
    centres[~worthwhile, 1:] = -1
    cluster = np.where(worthwhile, database.cluster_of(centres[:, 0]), -1)
    wanted = np.hstack([centres, nearest_in(database.in_clusters(cluster[:, None]), 1)])
    needed, needed_for = unaligned(wanted, wanted.shape[1])
    known = np.union1d(known, needed)

    call, pair = expand(np.searchsorted(known, query * size), np.searchsorted(known, (query + 1) * size))
    have = np.bincount(call, database.proteins.has_family(known[pair] % size, family[call]), len(query))
    missing = (worthwhile * (k - have))[:, None]
    own = database.proteins.representative[candidates.claims.protein[claim]][:, None]
    # Other families make up the number only where this one is too small.
    others = matches.near_representatives[query]
    others[(others == own) | (np.diff(database.in_representatives(own))[:, 0] >= k)] = -1
    spare = [
        nearest_in(database.in_representatives(np.where(missing > 0, each, -1)), k) for each in (own, others)
    ]
    fillers, filling = unaligned(np.hstack(spare), missing)

    call = np.concatenate([needed_for, filling])
    query, protein = np.divmod(np.concatenate([needed, fillers]), size)
    guess = _expected_band(database, candidates, claim[call], protein, family[call])
    more = align_relatives(database.proteins.sequences, matches.tables, protein, query, guess).swapped()
    found = Alignments.join(found, more)
    return found, np.isin(found.table["query"] * size + found.table["target"], fillers)


def _expected_band(
    database: Database, candidates: Candidates, claim: np.ndarray, protein: np.ndarray, family: np.ndarray
) -> Band:
    """The diagonals on which the family's range on each protein meets the claimed range of its query."""
    owner, domain = database.proteins.domains_of(protein)
    own = domain[np.searchsorted(owner, np.arange(len(protein)))]
    same = np.flatnonzero(database.proteins.domains["family"][domain] == family[owner])[::-1]
    own[owner[same]] = domain[same]
    starts = candidates.claims.start[claim] - database.proteins.domains["start"][own]
    ends = candidates.claims.end[claim] - database.proteins.domains["end"][own]
    return np.minimum(starts, ends), np.maximum(starts, ends)
