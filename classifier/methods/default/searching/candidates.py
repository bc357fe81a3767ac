"""The families that a query's matches point to."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import stretches, to_bits
from classifier.core.ragged import expand, ranks
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import Matches

_MOST_FAMILIES = 30  # For one query.


class Claims(NamedTuple):
    """One entry for each domain of each matched protein or profile."""

    key: np.ndarray  # Of the query and the family.
    alignment: np.ndarray  # Proteins' alignments are counted first, and then profiles'.
    protein: np.ndarray  # The protein matched, or the profile's centre.
    domain: np.ndarray
    start: np.ndarray  # On the query.
    end: np.ndarray
    covered: np.ndarray  # The share of the domain that is aligned.
    bits: np.ndarray  # Of that part.


class Candidates(NamedTuple):
    """One entry for each query and family, in order of query."""

    query: np.ndarray
    family: np.ndarray
    claim: np.ndarray  # The best one.
    of_proteins: np.ndarray  # The three best claims from proteins, or -1.
    of_profiles: np.ndarray
    rivals: tuple[np.ndarray, np.ndarray]  # Pairs of candidates that want the same residues.
    claims: Claims
    of_claim: np.ndarray  # Each claim's candidate, or -1.


def find_candidates(database: Database, matches: Matches) -> Candidates:
    claims = _claims(database, matches)
    order = np.lexsort((-claims.bits, claims.key))
    order = order[matches.alignments.table["score"][claims.alignment[order]] > 0]
    best = order[ranks(claims.key[order]) == 0]
    best = best[np.lexsort((-claims.bits[best], claims.key[best] // len(database.families)))]
    best = best[ranks(claims.key[best] // len(database.families)) < _MOST_FAMILIES]
    best = best[np.argsort(claims.key[best])]
    keys = claims.key[best]
    of_claim = np.searchsorted(keys, claims.key)
    of_claim[np.append(keys, -1)[of_claim] != claims.key] = -1

    def three_best(wanted: np.ndarray) -> np.ndarray:
        ordered, table = order[(wanted & (of_claim >= 0))[order]], np.full((len(best), 3), -1)
        place = ranks(of_claim[ordered])
        table[of_claim[ordered][place < 3], place[place < 3]] = ordered[place < 3]
        return table

    query, family = np.divmod(keys, len(database.families))
    rivals = _rivals(database, query, family, claims.protein[best], claims.start[best], claims.end[best])
    by_protein = claims.alignment < len(matches.proteins.table)
    return Candidates(
        query, family, best, three_best(by_protein), three_best(~by_protein), rivals, claims, of_claim
    )


def _claims(database: Database, matches: Matches) -> Claims:
    parts = []
    for found, proteins, first in (
        (matches.proteins, matches.proteins.table["target"], 0),
        (matches.profiles, database.centres[matches.profiles.table["target"]], len(matches.proteins.table)),
    ):
        alignment, domain = database.proteins.domains_of(proteins)
        each, domains = found.take(alignment), database.proteins.domains[domain]
        family, start, end = domains["family"], domains["start"], domains["end"]
        if found is matches.proteins:
            part = stretches(database.proteins.sequences, matches.tables, each.swapped(), "query", start, end)
        else:
            part = stretches(matches.queries, database.clusters.profiles, each, "target", start, end)
        bits = to_bits(part.score * each.table["scale"])
        key = each.table["query"] * len(database.families) + family
        parts.append(
            (
                key,
                alignment + first,
                proteins[alignment],
                domain,
                part.start,
                part.end,
                part.pairs / (end - start),
                bits,
            )
        )
    return Claims(*map(np.concatenate, zip(*parts, strict=True)))


def _rivals(
    database: Database,
    query: np.ndarray,
    family: np.ndarray,
    protein: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Candidates overlap by half, and the evidence for neither has both families."""
    one, other = expand(np.searchsorted(query, query), np.searchsorted(query, query, side="right"))
    overlap = np.minimum(end[one], end[other]) - np.maximum(start[one], start[other])
    clash = (2 * overlap > np.minimum((end - start)[one], (end - start)[other])) & (one < other)
    one, other = one[clash], other[clash]
    apart = ~database.proteins.has_family(protein[one], family[other]) & ~database.proteins.has_family(
        protein[other], family[one]
    )
    return np.concatenate([one[apart], other[apart]]), np.concatenate([other[apart], one[apart]])
