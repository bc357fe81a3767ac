"""The labelled neighbours that back a call."""

from typing import NamedTuple

import numpy as np

from classifier.neighbours import nearest
from classifier.results import HIT
from classifier.search.alignments import Alignments, align_relatives, lengths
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
    """Align members of the `chosen` families, until each `worthwhile` one has k. Also say which are only fillers.

    A filler never becomes the nearest neighbour, so that the result table does not depend on k.
    """
    arrays, size, found = database.arrays, database.proteins.size, matches.proteins
    query, family = candidates.query[chosen], candidates.family[chosen]
    vectors, centres = matches.vectors[query], candidates.profiles[chosen]
    centres[~worthwhile, 1:] = -1
    best_cluster = np.where(
        worthwhile & (centres[:, 0] >= 0), np.searchsorted(database.centres, centres[:, 0]), -1
    )
    member, _ = nearest(
        arrays["vectors"], vectors, 1, database.members("cluster", best_cluster[:, None]), database.hidden
    )
    known = np.sort(found.table["query"] * size + found.table["target"])
    wanted = np.hstack([centres, member])
    needed = np.setdiff1d((query[:, None] * size + wanted)[wanted >= 0], known)
    known = np.union1d(known, needed)

    call, pair = expand(np.searchsorted(known, query * size), np.searchsorted(known, (query + 1) * size))
    missing = worthwhile * (
        k - np.bincount(call, database.has_family(known[pair] % size, family[call]), len(query))
    )
    group = arrays["group"][candidates.claims.protein[candidates.claim[chosen]]]
    # Other families make up the number only where this one is too small.
    others = np.where(
        (np.diff(database.members("group", group))[:, 0] < k)[:, None], matches.near_groups[query], -1
    )
    others[others == group[:, None]] = -1
    short = np.flatnonzero(missing > 0)
    spare = np.hstack(
        [
            nearest(
                arrays["vectors"],
                vectors[short],
                k,
                database.members("group", groups[short]),
                database.hidden,
            )[0]
            for groups in (group[:, None], others)
        ]
    )
    keys = query[short, None] * size + spare
    new = (spare >= 0) & ~np.isin(keys, known)
    fillers = np.unique(keys[new & (new.cumsum(axis=1) <= missing[short, None])])

    query, protein = np.divmod(np.union1d(needed, fillers), size)
    found = Alignments.join(
        found, align_relatives(database.proteins, matches.tables, protein, query).swapped()
    )
    return found, np.isin(found.table["query"] * size + found.table["target"], fillers)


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
    hits["distance"] = (
        nearest(database.arrays["vectors"], vectors[table["query"]], 1, own)[1][:, 0] / unit
    ).round(4)
    return hits
