"""The figures that a candidate's confidence rests on."""

import numpy as np

from classifier.align.alignments import Alignments, lengths
from classifier.core.layout import VECTOR_LENGTH
from classifier.methods.default.searching.candidates import Candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import Matches
from classifier.model.engines import TRAITS

Features = dict[str, np.ndarray]
"""A figure for each candidate, under each name."""

ESTIMATE = "estimate"
"""A rule of thumb for the log-odds, which stands where a reference is too small to teach more."""

_EVEN_STRENGTH = 0.7  # The rule's odds are even at 40 bits,
_STEEPNESS = 6  # and 99 to 1 at 87.
_SHARPNESS = 10  # An alignment with 10% fewer bits than the best has a third of its say.


def strength(bits: np.ndarray) -> np.ndarray:
    """Zero at about what chance gives, and growing ever slower."""
    return np.log(np.maximum(bits, 10) / 20)


def describe(database: Database, matches: Matches, candidates: Candidates) -> Features:
    claims, best, query = candidates.claims, candidates.claim, candidates.query
    about_claims = _describe_claims(database, matches, candidates)
    strengths = about_claims["strength"]
    own, protein = strengths[best], claims.protein[best]
    domain = database.proteins.domains[claims.domain[best]]
    one, rival = candidates.rivals
    strongest_rival = _highest(one, own[rival], len(best))
    close_rivals = np.bincount(one, own[rival] > np.maximum(own[one] - 0.5, 0.3), len(best))
    traits = dict(zip(TRAITS, database.clusters.traits[database.cluster_of(protein)].T, strict=True))
    cosine = np.einsum("ij,ij->i", database.vectors[protein], matches.vectors[query], dtype=np.int32)
    sources = {"protein": candidates.of_proteins, "profile": candidates.of_profiles}
    by_profile = candidates.of_profiles[:, 0]
    return {
        ESTIMATE: _STEEPNESS * (own - _EVEN_STRENGTH),
        **{
            f"{source}_{name}": figures[claimed[:, 0]]
            for source, claimed in sources.items()
            for name, figures in about_claims.items()
        },
        **{
            f"{source}_strength_{rank + 1}": strengths[claimed[:, rank]]
            for source, claimed in sources.items()
            for rank in (1, 2)
        },
        "scanned": matches.scanned[query],
        "rival_strength": strongest_rival,
        "lead": np.tanh(2 * (own - strongest_rival)),
        "close_rivals": np.log1p(close_rivals),
        **_agreement("protein", matches.proteins, 0, matches, candidates),
        **_agreement("profile", matches.profiles, len(matches.proteins.table), matches, candidates),
        "cosine": cosine / VECTOR_LENGTH**2,
        "exact_range": domain["exact"],
        "tangled_range": domain["tangled"],
        "neighbour_length": np.log(lengths(database.proteins.sequences, protein)),
        "query_length": np.log(lengths(matches.queries, query)),
        "domain_length": np.log(domain["end"] - domain["start"]),
        "neighbour_domains": np.log(
            database.proteins.domain_starts[protein + 1] - database.proteins.domain_starts[protein]
        ),
        **traits,
        **{
            f"beside_{name}": np.tanh(about_claims["whole_strength"][by_profile] - traits[name])
            * (by_profile >= 0)
            for name in ("weak_relatives", "usual_relatives")
        },
    }


def _describe_claims(database: Database, matches: Matches, candidates: Candidates) -> Features:
    """A figure for each claim, and a last one of zero for claim -1."""
    claims, found, at = candidates.claims, matches.alignments, candidates.claims.alignment
    overhang = np.concatenate(
        [
            matches.proteins.overhang(matches.queries, database.proteins.sequences),
            matches.profiles.overhang(matches.queries, database.clusters.profiles.centres),
        ]
    )
    figures = {
        "strength": strength(claims.bits),
        "whole_strength": strength(found.bits[at]),
        "domain_covered": claims.covered,
        "identity": found.identity[at],
        "neighbour_covered": found.span("target")[at] / lengths(database.proteins.sequences, claims.protein),
        "overhang": np.log1p(overhang[at] / 10),
        "composition": found.table["scale"][at],
        "density": claims.bits / (claims.end - claims.start + 20),
        "length": np.log(claims.end - claims.start + 10),
    }
    return {name: np.append(values, 0) for name, values in figures.items()}


def _agreement(
    source: str, found: Alignments, first: int, matches: Matches, candidates: Candidates
) -> Features:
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
    return {
        f"best_{source}": best[candidates.query],
        f"{source}_say": _highest(candidate, say[alignment], count),
        f"{source}_agreement": np.bincount(candidate, say[alignment], count) / everyone,
    }


def _highest(keys: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    _highest = np.zeros(count)
    np.maximum.at(_highest, keys, values)
    return _highest
