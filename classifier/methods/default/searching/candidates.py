"""The families that a query's matches point to."""

from typing import NamedTuple

import numpy as np

from classifier.align.alignments import lengths, stretches, to_bits
from classifier.core.ragged import expand, firsts, highest, later_others, ranks, runs
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import Matches

_MOST_FAMILIES = 30  # For one query, besides those of its best match.
_PAIRS = 200_000  # Of candidates, at a time.
_SOLE_COVERAGE = 0.5


class Claims(NamedTuple):
    """One entry for each domain of each matched protein or profile."""

    key: np.ndarray  # Of the query and the family.
    alignment: np.ndarray  # In `Matches.both`.
    protein: np.ndarray  # The protein matched, or the profile's centre.
    domain: np.ndarray
    start: np.ndarray  # On the query.
    end: np.ndarray
    gap_start: np.ndarray  # The query's longest insertion in that range.
    gap_end: np.ndarray
    covered: np.ndarray  # The share of the domain that is aligned.
    reach: np.ndarray  # The same, of as much of the domain as the query has room for.
    bits: np.ndarray  # Of that part.


class Candidates(NamedTuple):
    """One entry for each query and family, in order of query."""

    query: np.ndarray
    family: np.ndarray
    claim: np.ndarray  # The best one.
    standing: np.ndarray  # The bits by which it competes.
    of_proteins: np.ndarray  # The three best claims from proteins, or -1.
    of_profiles: np.ndarray
    rivals: tuple[np.ndarray, np.ndarray]  # Pairs of candidates that want the same residues.
    claims: Claims
    of_claim: np.ndarray  # Each claim's candidate, or -1.


def find_candidates(database: Database, matches: Matches) -> Candidates:
    claims, classes = _claims(database, matches), database.hierarchy.outsider + 1
    order = np.lexsort((-claims.bits, claims.key))
    best = order[ranks(claims.key[order]) == 0]
    query, bits = claims.key[best] // classes, claims.bits[best]
    leading = np.zeros(matches.queries.size, np.int64)
    leading[np.unique(query)] = claims.alignment[best[firsts(query, -bits)]]
    kept = claims.alignment[best] == leading[query]
    kept[firsts(query, kept, -bits, count=_MOST_FAMILIES)] = True
    best = best[kept]
    keys = claims.key[best]
    of_claim = np.searchsorted(keys, claims.key)
    of_claim[np.append(keys, -1)[of_claim] != claims.key] = -1

    def three_best(wanted: np.ndarray) -> np.ndarray:
        ordered, table = order[(wanted & (of_claim >= 0))[order]], np.full((len(best), 3), -1)
        place = ranks(of_claim[ordered])
        table[of_claim[ordered][place < 3], place[place < 3]] = ordered[place < 3]
        return table

    query, family = np.divmod(keys, classes)
    rivals = _rivals(database, query, family, Claims(*(column[best] for column in claims)))
    # A range that was only inferred must not handicap a protein whose one family is all that is known of it.
    starts, domains = database.proteins.domain_starts, database.proteins.domains
    sole = (starts[claims.protein + 1] - starts[claims.protein] == 1) & ~domains["exact"][claims.domain]
    bits = np.where(
        sole & (claims.covered >= _SOLE_COVERAGE), matches.both.bits[claims.alignment], claims.bits
    )
    standing = highest(of_claim[of_claim >= 0], bits[of_claim >= 0], len(best))
    by_protein = claims.alignment < len(matches.proteins.table)
    return Candidates(
        query,
        family,
        best,
        standing,
        three_best(by_protein),
        three_best(~by_protein),
        rivals,
        claims,
        of_claim,
    )


def overlap(start: np.ndarray, end: np.ndarray, other_start: np.ndarray, other_end: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(end, other_end) - np.maximum(start, other_start), 0)


def _claims(database: Database, matches: Matches) -> Claims:
    parts = []
    for found, targets, proteins, first in (
        (matches.proteins, database.protein_targets, matches.proteins.table["target"], 0),
        (
            matches.profiles,
            database.profile_targets,
            database.centres[matches.profiles.table["target"]],
            len(matches.proteins.table),
        ),
    ):
        alignment, domain = database.proteins.domains_of(proteins)
        domains, table = database.proteins.domains.take(domain), found.table
        shared = overlap(
            domains["start"], domains["end"], table["target_start"][alignment], table["target_end"][alignment]
        )
        kept = np.flatnonzero((shared > 0) & ~domains["doubted"])
        alignment, domain, domains, shared = (
            each.take(kept) for each in (alignment, domain, domains, shared)
        )
        each, start, end = found.take(alignment), domains["start"], domains["end"]
        part = stretches(matches.queries, targets, each, start, end)
        table = each.table
        missed = np.clip(table["target_start"] - start, 0, part.start)
        missed += np.clip(end - table["target_end"], 0, lengths(matches.queries, table["query"]) - part.end)
        claims = Claims(
            table["query"] * (database.hierarchy.outsider + 1) + domains["family"],
            alignment + first,
            proteins[alignment],
            domain,
            part.start,
            part.end,
            part.gap_start,
            part.gap_end,
            part.pairs / (end - start),
            shared / (shared + missed),
            to_bits(part.score * table["scale"]),
        )
        parts.append([column[part.pairs > 0] for column in claims])
    return Claims(*map(np.concatenate, zip(*parts, strict=True)))


def _rivals(
    database: Database, query: np.ndarray, family: np.ndarray, best: Claims
) -> tuple[np.ndarray, np.ndarray]:
    order, first, stop = later_others(query, best.alignment)
    found = []
    for start, end in runs(stop - first, _PAIRS):
        one, other = expand(first[start:end], stop[start:end])
        found.append(_clashing(database, family, best, order[one + start], order[other]))
    one, other = np.hstack(found)
    return np.concatenate([one, other]), np.concatenate([other, one])


def _clashing(
    database: Database, family: np.ndarray, best: Claims, one: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """Those that overlap by half, insertions apart, where the evidence for neither has both families."""
    whole, gap = (best.start, best.end), (best.gap_start, best.gap_end)
    shared = sum(
        sign * overlap(ours[0][one], ours[1][one], theirs[0][other], theirs[1][other])
        for sign, ours, theirs in ((1, whole, whole), (-1, whole, gap), (-1, gap, whole), (1, gap, gap))
    )
    length = best.end - best.start - (best.gap_end - best.gap_start)
    clash = 2 * shared > np.minimum(length[one], length[other])
    one, other = one[clash], other[clash]
    has_family = database.proteins.has_family
    apart = ~has_family(best.protein[one], family[other]) & ~has_family(best.protein[other], family[one])
    return np.array([one[apart], other[apart]])
