"""The families that a query's matches point to, each with the figures that its confidence rests on."""

from typing import NamedTuple

import numpy as np

from classifier.model import END, EXACT, START, TANGLED, VECTOR_LENGTH
from classifier.search.alignments import Alignments, lengths, stretches, to_bits
from classifier.search.database import Database
from classifier.search.matches import Matches
from classifier.search.sequences import expand, ranks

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
    features: np.ndarray
    claims: Claims
    profiles: np.ndarray  # For each candidate, the centres of its three best profiles, or -1.
    rivals: tuple[np.ndarray, np.ndarray]  # Pairs of candidates that want the same residues.


def find_candidates(database: Database, matches: Matches) -> Candidates:
    claims = _claims(database, matches)
    found = Alignments.join(matches.proteins, matches.profiles)
    of_profile = claims.alignment >= len(matches.proteins.table)
    order = np.lexsort((-claims.bits, claims.key))
    order = order[found.table["score"][claims.alignment[order]] > 0]
    best = order[ranks(claims.key[order]) == 0]
    best = best[np.lexsort((-claims.bits[best], claims.key[best] // database.family_count))]
    best = best[ranks(claims.key[best] // database.family_count) < _MOST_FAMILIES]
    best = best[np.argsort(claims.key[best])]
    keys = claims.key[best]
    query, family = np.divmod(keys, database.family_count)

    def nth(wanted: np.ndarray, n: int) -> np.ndarray:
        """Each candidate's nth best claim among those wanted, or -1."""
        ordered = np.append(order[wanted[order]], -1)
        claim = ordered[np.minimum(np.searchsorted(claims.key[ordered[:-1]], keys) + n, len(ordered) - 1)]
        return np.where(claims.key[claim] == keys, claim, -1)

    size = lengths(database.proteins, claims.protein)
    overhang = np.concatenate(
        [
            matches.proteins.overhang(matches.queries, database.proteins),
            matches.profiles.overhang(matches.queries, database.profiles.centres),
        ]
    )
    domains, at = database.domains[claims.domain], claims.alignment
    about_claims = np.column_stack(
        [
            strength(claims.bits),
            strength(found.bits[at]),
            claims.covered,
            found.identity[at],
            found.span("target")[at] / size,
            np.log1p(overhang[at] / 10),
            found.table["scale"][at],
            claims.bits / (claims.end - claims.start + 20),
            np.log(claims.end - claims.start + 10),
        ]
    )
    about_claims = np.vstack([about_claims, np.zeros(about_claims.shape[1])])  # For -1.

    rivals = _rivals(database, query, family, claims.protein[best], claims.start[best], claims.end[best])
    own = about_claims[best, 0]
    strongest_rival = np.zeros(len(best))
    np.maximum.at(strongest_rival, rivals[0], own[rivals[1]])
    # Of the best alignment with any protein, how much do the proteins with this family achieve?
    best_protein = np.zeros(matches.queries.size)
    np.maximum.at(best_protein, matches.proteins.table["query"], strength(matches.proteins.bits))
    proteins, profiles = (
        np.column_stack([nth(kind, n) for n in range(3)]) for kind in (~of_profile, of_profile)
    )
    by_protein, by_profile = about_claims[proteins[:, 0]], about_claims[profiles[:, 0]]
    vectors = database.arrays["vectors"][claims.protein[best]]
    traits = database.arrays["traits"][database.cluster_of(claims.protein[best])]
    features = np.column_stack(
        [
            own,
            by_protein,
            by_profile,
            about_claims[proteins[:, 1:], 0],
            about_claims[profiles[:, 1:], 0],
            matches.scanned[query],
            strongest_rival,
            np.tanh(2 * (own - strongest_rival)),
            np.log1p(
                np.bincount(rivals[0], own[rivals[1]] > np.maximum(own[rivals[0]] - 0.5, 0.3), len(best))
            ),
            np.tanh(5 * (best_protein[query] - by_protein[:, 1])),
            np.einsum("ij,ij->i", vectors, matches.vectors[query], dtype=np.int32) / VECTOR_LENGTH**2,
            domains[best, EXACT],
            domains[best, TANGLED],
            np.log(size[best]),
            np.log(lengths(matches.queries, query)),
            np.log(domains[best, END] - domains[best, START]),
            traits,
            np.tanh(by_profile[:, 1:2] - traits[:, :2]) * (profiles[:, :1] >= 0),
        ]
    )
    centres = np.where(profiles >= 0, claims.protein[profiles], -1)
    return Candidates(query, family, best, features, claims, centres, rivals)


def _claims(database: Database, matches: Matches) -> Claims:
    parts = []
    for found, proteins, first in (
        (matches.proteins, matches.proteins.table["target"], 0),
        (matches.profiles, database.centres[matches.profiles.table["target"]], len(matches.proteins.table)),
    ):
        alignment, domain = database.domains_of(proteins)
        each, (family, start, end) = found.take(alignment), database.domains[domain, : END + 1].T
        if found is matches.proteins:
            part = stretches(database.proteins, matches.tables, each.swapped(), "query", start, end)
        else:
            part = stretches(matches.queries, database.profiles, each, "target", start, end)
        bits = to_bits(part.score * each.table["scale"])
        key = each.table["query"] * database.family_count + family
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
    apart = ~database.has_family(protein[one], family[other]) & ~database.has_family(
        protein[other], family[one]
    )
    return np.concatenate([one[apart], other[apart]]), np.concatenate([other[apart], one[apart]])


def strength(bits: np.ndarray) -> np.ndarray:
    """Zero at about what chance gives, and growing ever slower."""
    return np.log(np.maximum(bits, 10) / 20)
