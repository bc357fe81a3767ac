"""The labelled neighbours that back a call."""

from typing import NamedTuple

import numpy as np

from classifier.model import END, FAMILY, START
from classifier.neighbours import nearest
from classifier.results import HIT
from classifier.search.alignments import Alignments, lengths
from classifier.search.bands import Band, align_relatives
from classifier.search.candidates import Candidates
from classifier.search.database import Database
from classifier.search.matches import Matches
from classifier.search.sequences import Sequences, expand


class Outcome(NamedTuple):
    """What a method finds for a set of queries: see `Results`."""

    hits: np.ndarray
    blocks: np.ndarray
    calls: np.ndarray
    vectors: np.ndarray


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

    def nearest_in(kind: str, numbers: np.ndarray, count: int) -> np.ndarray:
        ranges = database.members(kind, numbers)
        return nearest(database.arrays["vectors"], matches.vectors[query], count, ranges, database.hidden)[0]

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
    wanted = np.hstack([centres, nearest_in("cluster", cluster[:, None], 1)])
    needed, needed_for = unaligned(wanted, wanted.shape[1])
    known = np.union1d(known, needed)

    call, pair = expand(np.searchsorted(known, query * size), np.searchsorted(known, (query + 1) * size))
    have = np.bincount(call, database.has_family(known[pair] % size, family[call]), len(query))
    missing = (worthwhile * (k - have))[:, None]
    group = database.arrays["group"][candidates.claims.protein[claim]][:, None]
    # Other families make up the number only where this one is too small.
    others = matches.near_groups[query]
    others[(others == group) | (np.diff(database.members("group", group))[:, 0] >= k)] = -1
    spare = [nearest_in("group", np.where(missing > 0, groups, -1), k) for groups in (group, others)]
    fillers, filling = unaligned(np.hstack(spare), missing)

    call = np.concatenate([needed_for, filling])
    query, protein = np.divmod(np.concatenate([needed, fillers]), size)
    guess = _expected_band(database, candidates, claim[call], protein, family[call])
    more = align_relatives(database.proteins, matches.tables, protein, query, guess).swapped()
    found = Alignments.join(found, more)
    return found, np.isin(found.table["query"] * size + found.table["target"], fillers)


def _expected_band(
    database: Database, candidates: Candidates, claim: np.ndarray, protein: np.ndarray, family: np.ndarray
) -> Band:
    """The diagonals on which the family's range on each protein meets the claimed range of its query."""
    owner, domain = database.domains_of(protein)
    own = domain[np.searchsorted(owner, np.arange(len(protein)))]
    same = np.flatnonzero(database.domains[domain, FAMILY] == family[owner])[::-1]
    own[owner[same]] = domain[same]
    starts = candidates.claims.start[claim] - database.domains[own, START]
    ends = candidates.claims.end[claim] - database.domains[own, END]
    return np.minimum(starts, ends), np.maximum(starts, ends)


def hit_table(
    database: Database, queries: Sequences, vectors: np.ndarray, unit: float, found: Alignments
) -> np.ndarray:
    """`found` must be compact, and align whole queries."""
    table, hits = found.table, np.zeros(len(found.table), HIT)
    hits["record"], hits["protein"] = table["query"], table["target"]
    hits["start"], hits["end"] = table["target_start"], table["target_end"]
    for name in ("query_start", "query_end", "matches", "pairs", "first_block", "last_block"):
        hits[name] = table[name]
    bits = found.bits
    hits["bits"] = bits.round(1)
    hits["evalue"] = lengths(queries, table["query"]) * len(database.proteins.letters) * np.exp2(-bits)
    own = np.stack([table["target"], table["target"] + 1], axis=1)[:, None]
    _, distances = nearest(database.arrays["vectors"], vectors[table["query"]], 1, own)
    hits["distance"] = (distances[:, 0] / unit).round(4)
    return hits
