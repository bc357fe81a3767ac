"""The figures that a candidate's confidence rests on."""

import numpy as np

from classifier.align.alignments import Alignments, lengths
from classifier.core.layout import VECTOR_LENGTH
from classifier.core.ragged import highest
from classifier.methods.default.searching.candidates import Candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import Matches
from classifier.methods.odds import both_hold
from classifier.model.engines import TRAITS

Features = dict[str, np.ndarray]
"""A figure for each candidate, under each name."""

ESTIMATE = "estimate"
"""A rule of thumb for the log-odds, which stands where a reference is too small to teach more."""

CEILING = "ceiling"
"""The log-odds that no other figure can lift an alignment above, since chance gives its score too often."""

_BENEFIT = 1.7  # How far that lies above the rule of thumb.
_EVEN_STRENGTH = 0.7  # The odds of being related are even at 40 bits,
_STEEPNESS = 6  # and 99 to 1 at 87.
_CERTAIN = 6  # The rule claims no higher log-odds, so that the network has little to undo for a sister class.
# A short match that stops where both proteins go on is a shared tag or motif, and no shared domain.
_LEAST_REACH, _LONGEST_MOTIF, _MOTIF_PENALTY = 0.6, 100, 20
_TANGLED_COVERAGE, _TANGLED_ODDS = 0.7, -1  # Where families share one range, a part could be any of them.
_BITS_PER_DIFFERENCE = 4  # Roughly what one changed residue costs.
_BITS_PER_IDENTITY = 2  # And what an unchanged one earns.
_SHARPNESS = 10  # An alignment with 10% fewer bits than the best has a third of its say.
_NEARLY_AS_STRONG = 0.5


def strength(bits: np.ndarray) -> np.ndarray:
    """Zero at about what chance gives, and growing ever slower."""
    return np.log(np.maximum(bits, 10) / 20)


def describe(database: Database, matches: Matches, candidates: Candidates) -> Features:
    claims, best, query = candidates.claims, candidates.claim, candidates.query
    about_claims = _describe_claims(database, matches, candidates)
    strengths, protein = about_claims["strength"], claims.protein[best]
    domain, domain_starts = database.proteins.domains[claims.domain[best]], database.proteins.domain_starts
    traits = dict(zip(TRAITS, database.clusters.traits[database.cluster_of(protein)].T, strict=True))
    cosine = np.einsum("ij,ij->i", database.vectors[protein], matches.vectors[query], dtype=np.int32)
    sources = {"protein": candidates.of_proteins, "profile": candidates.of_profiles}
    by_profile = candidates.of_profiles[:, 0]
    contest = against(candidates.rivals, matches, candidates)
    motif = np.clip((_LONGEST_MOTIF - (claims.end - claims.start)[best]) / (_LONGEST_MOTIF / 2), 0, 1)
    related = _STEEPNESS * (strengths[best] - _EVEN_STRENGTH)
    related -= _MOTIF_PENALTY * motif * np.maximum(_LEAST_REACH - claims.reach[best], 0)
    related = np.minimum(related, _CERTAIN)
    partial = domain["tangled"] & (claims.covered[best] < _TANGLED_COVERAGE)
    return {
        ESTIMATE: both_hold(np.where(partial, np.minimum(related, _TANGLED_ODDS), related), contest["ahead"]),
        "partly_tangled": partial,
        "related": related,
        CEILING: _STEEPNESS * (about_claims["whole_strength"][best] - _EVEN_STRENGTH) + _BENEFIT,
        **contest,
        "identity": about_claims["identity"][best],
        "standing": strength(candidates.standing),
        **{
            f"difference_{rank + 1}": _difference(about_claims["identity"][candidates.of_proteins[:, rank]])
            for rank in range(3)
        },
        "spread": _difference(traits["lowest_identity"]) * (traits["lowest_identity"] < 1),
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
        **_agreement("protein", matches.proteins, 0, matches, candidates),
        **_agreement("profile", matches.profiles, len(matches.proteins.table), matches, candidates),
        "cosine": cosine / VECTOR_LENGTH**2,
        "exact_range": domain["exact"],
        "tangled_range": domain["tangled"],
        "neighbour_length": np.log(lengths(database.proteins.sequences, protein)),
        "query_length": np.log(np.minimum(lengths(matches.queries, query), 3000)),
        "domain_length": np.log(domain["end"] - domain["start"]),
        "neighbour_domains": np.log(domain_starts[protein + 1] - domain_starts[protein]),
        **traits,
        "within_spread": np.tanh(5 * (about_claims["identity"][best] - traits["lowest_identity"])),
        **{
            f"beside_{name}": np.tanh(about_claims["whole_strength"][by_profile] - traits[name])
            * (by_profile >= 0)
            for name in ("weak_relatives", "usual_relatives")
        },
    }


def against(
    rivals: tuple[np.ndarray, np.ndarray],
    matches: Matches,
    candidates: Candidates,
    which: np.ndarray | None = None,
) -> Features:
    """How each candidate, or each of `which`, stands beside its strongest rival.

    Between close classes a few bits are much, so the lead is also measured as a ratio of differences.
    """
    (one, rival), claims, found = rivals, candidates.claims, matches.both
    which = np.arange(len(candidates.query)) if which is None else which
    bits = candidates.standing
    own, strongest = strength(bits[which]), highest(one, strength(bits[rival]), len(which))
    # Whole alignments with proteins are the fairest to compare: a family's inferred range is a guess.
    by_protein = candidates.of_proteins[:, 0]
    at = np.append(claims.alignment, -1)[by_protein]
    whole, pairs = (np.append(values, 0)[at] for values in (found.bits, found.table["pairs"]))
    lead = whole[which] - highest(one, whole[rival], len(which))
    lost = (
        _BITS_PER_DIFFERENCE * (pairs - np.append(found.table["matches"], 0)[at])[which] + _BITS_PER_IDENTITY
    )
    nearer = np.sign(lead) * np.log1p(
        np.abs(lead) / np.maximum(lost + np.minimum(lead, 0), _BITS_PER_IDENTITY)
    )
    nearer = np.clip(nearer, -2, 2) * (by_protein[which] >= 0) * (lead < whole[which])
    near_rivals = strength(bits[rival]) > np.maximum(own[one] - _NEARLY_AS_STRONG, 0.3)
    return {
        "ahead": np.clip(2 * _STEEPNESS * (own - strongest) + 3 * nearer, -_CERTAIN, _CERTAIN),
        "rival_strength": strongest,
        "lead": np.tanh(2 * (own - strongest)),
        "nearer": nearer,
        "rival_difference": _difference(highest(one, np.append(found.identity, 0)[at][rival], len(which))),
        "close_rivals": np.log1p(np.bincount(one, near_rivals, len(which))),
    }


def _difference(identity: np.ndarray) -> np.ndarray:
    """On a scale that tells 98% from 99%."""
    return np.log(1.01 - identity)


def _describe_claims(database: Database, matches: Matches, candidates: Candidates) -> Features:
    """A figure for each claim, and a last one of zero for claim -1."""
    claims, found, at = candidates.claims, matches.both, candidates.claims.alignment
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
        "reach": claims.reach,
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
    best = highest(owner, strength(found.bits), matches.queries.size)
    say = np.exp(_SHARPNESS * (strength(found.bits) - best[owner]))
    theirs = (claims.alignment >= first) & (claims.alignment < first + len(say))
    theirs &= (np.maximum(claims.covered, claims.reach / 2) > 0.3) & (candidates.of_claim >= 0)
    # An alignment with several copies of a domain counts once.
    alignment, candidate = np.divmod(
        np.unique((claims.alignment[theirs] - first) * count + candidates.of_claim[theirs]), max(count, 1)
    )
    everyone = np.maximum(np.bincount(owner, say, matches.queries.size), 1)[candidates.query]
    return {
        f"best_{source}": best[candidates.query],
        f"{source}_say": highest(candidate, say[alignment], count),
        f"{source}_agreement": np.bincount(candidate, say[alignment], count) / everyone,
    }
