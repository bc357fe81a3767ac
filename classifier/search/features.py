"""The figures that a candidate's confidence rests on."""

import numpy as np

from classifier.model import END, EXACT, START, TANGLED, VECTOR_LENGTH
from classifier.search.alignments import Alignments, lengths
from classifier.search.candidates import Candidates
from classifier.search.database import Database
from classifier.search.matches import Matches

_SHARPNESS = 10  # An alignment with 10% fewer bits than the best has a third of its say.


def strength(bits: np.ndarray) -> np.ndarray:
    """Zero at about what chance gives, and growing ever slower."""
    return np.log(np.maximum(bits, 10) / 20)


def describe(database: Database, matches: Matches, candidates: Candidates) -> np.ndarray:
    """A row for each candidate. The first figure is a rule of thumb for the log-odds.

    That is even at 40 bits and 0.99 at 87, and stands where a reference is too small to teach more.
    """
    claims, best, query = candidates.claims, candidates.claim, candidates.query
    about_claims = _describe_claims(database, matches, candidates)
    by_protein, by_profile = (
        about_claims[candidates.of_proteins[:, 0]],
        about_claims[candidates.of_profiles[:, 0]],
    )
    own, protein, domain = about_claims[best, 0], claims.protein[best], database.domains[claims.domain[best]]
    one, rival = candidates.rivals
    strongest_rival = _highest(one, own[rival], len(best))
    close_rivals = np.bincount(one, own[rival] > np.maximum(own[one] - 0.5, 0.3), len(best))
    traits = database.arrays["traits"][database.cluster_of(protein)]
    cosine = np.einsum(
        "ij,ij->i", database.arrays["vectors"][protein], matches.vectors[query], dtype=np.int32
    )
    return np.column_stack(
        [
            6 * (own - 0.7),
            by_protein,
            by_profile,
            about_claims[candidates.of_proteins[:, 1:], 0],
            about_claims[candidates.of_profiles[:, 1:], 0],
            matches.scanned[query],
            strongest_rival,
            np.tanh(2 * (own - strongest_rival)),
            np.log1p(close_rivals),
            *_agreement(matches.proteins, 0, matches, candidates),
            *_agreement(matches.profiles, len(matches.proteins.table), matches, candidates),
            cosine / VECTOR_LENGTH**2,
            domain[:, [EXACT, TANGLED]],
            np.log(lengths(database.proteins, protein)),
            np.log(lengths(matches.queries, query)),
            np.log(domain[:, END] - domain[:, START]),
            np.log(np.diff(database.arrays["domain_starts"][np.stack([protein, protein + 1])], axis=0)[0]),
            traits,
            np.tanh(by_profile[:, 1:2] - traits[:, :2]) * (candidates.of_profiles[:, :1] >= 0),
        ]
    )


def _describe_claims(database: Database, matches: Matches, candidates: Candidates) -> np.ndarray:
    """A row for each claim, and a last one of zeros for claim -1."""
    claims, found, at = candidates.claims, matches.alignments, candidates.claims.alignment
    overhang = np.concatenate(
        [
            matches.proteins.overhang(matches.queries, database.proteins),
            matches.profiles.overhang(matches.queries, database.profiles.centres),
        ]
    )
    figures = [
        strength(claims.bits),
        strength(found.bits[at]),
        claims.covered,
        found.identity[at],
        found.span("target")[at] / lengths(database.proteins, claims.protein),
        np.log1p(overhang[at] / 10),
        found.table["scale"][at],
        claims.bits / (claims.end - claims.start + 20),
        np.log(claims.end - claims.start + 10),
    ]
    return np.vstack([np.column_stack(figures), np.zeros(len(figures))])


def _agreement(found: Alignments, first: int, matches: Matches, candidates: Candidates) -> list[np.ndarray]:
    """The best alignment's strength, and how far the good ones have each candidate's family."""
    claims, owner, count = candidates.claims, found.table["query"], len(candidates.query)
    best = _highest(owner, strength(found.bits), matches.queries.size)
    say = np.exp(_SHARPNESS * (strength(found.bits) - best[owner]))
    theirs = (claims.alignment >= first) & (claims.alignment < first + len(say)) & (claims.covered > 0.3)
    theirs &= candidates.of_claim >= 0
    # An alignment with several copies of a domain counts once.
    alignment, candidate = np.divmod(
        np.unique((claims.alignment[theirs] - first) * count + candidates.of_claim[theirs]), max(count, 1)
    )
    everyone = np.maximum(np.bincount(owner, say, matches.queries.size), 1)[candidates.query]
    return [
        best[candidates.query],
        _highest(candidate, say[alignment], count),
        np.bincount(candidate, say[alignment], count) / everyone,
    ]


def _highest(keys: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    _highest = np.zeros(count)
    np.maximum.at(_highest, keys, values)
    return _highest
