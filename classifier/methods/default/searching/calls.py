"""Deciding which candidates become calls."""

from typing import NamedTuple

import numpy as np

from classifier.core.options import Options
from classifier.core.ragged import expand, firsts, ranks
from classifier.methods.default.searching.candidates import Candidates
from classifier.methods.default.searching.confidence import chances
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.features import describe
from classifier.methods.default.searching.matches import Matches
from classifier.methods.default.searching.wider import Wider, find_wider
from classifier.methods.odds import chance
from classifier.model.engines import Confidence
from classifier.output.findings import CALL

THRESHOLD = {False: 0.75, True: 0.3}
"""The confidence at which a family is assigned, without and with `sensitive`."""

PLAIN_BITS = 50
"""From here on, a search for the best hit would name the family too."""

DRAFT = np.dtype(
    [
        *CALL.descr,
        *((name, "<f8") for name in ("bits", "identity")),
        *((name, "<i8") for name in ("gap_start", "gap_end")),
        ("protein", "<i8"),  # Whose alignment makes the claim,
        ("alignment", "<i8"),  # and that alignment. A library's call has none.
        ("match", "<i8"),  # The library's, or -1.
        ("centres", "<i8", 2),  # Of the family's best profiles, or -1.
    ]
)
"""A call, with what it rests on."""

_MANY_FAMILIES, _LOWEST_USUAL = (2500, 10_000), 0.5  # Between these, the usual threshold falls to that.
_FURTHER_THRESHOLD = 0.4  # For more families of a protein that has one.
_BEATEN_THRESHOLD = 0.8  # For one that a rival is more confident of.
_REST_THRESHOLD = 0.6  # On what is left of it.
_SISTER_THRESHOLD = 0.85  # Below it, a sure parent is the better answer.
_CLAN_THRESHOLD = 0.9
_NEAR_MISS = 0.1  # Candidates from here on are kept as contenders.
_MOST_SISTERS = 6
_REPEAT_COVERAGE = 0.5
_SPREAD = 0.03  # Of identity, over which the confidence fades at a model's reach.


class Verdict(NamedTuple):
    """A figure for each candidate."""

    family: np.ndarray  # Its own, or the parent that stands in for it.
    confidence: np.ndarray
    assigned: np.ndarray
    clan: np.ndarray


def draft_calls(
    database: Database,
    judge: Confidence,
    matches: Matches,
    candidates: Candidates,
    options: Options,
    whole: bool,
) -> np.ndarray:
    """`whole` says that the queries are whole proteins, and not what earlier calls left of them."""
    features = describe(database, matches, candidates)
    within = within_reach(features["identity"], judge.reach[0])
    confidence = (chances(judge.family, features) * within).round(3)
    wider = find_wider(database, matches, candidates, features)
    sure = (chances(judge.wider, wider.features) * within[wider.candidate]).round(3)
    sure = np.maximum(sure, confidence[wider.candidate])  # A member of a class is one of all above it.
    is_clan = wider.number > database.hierarchy.outsider

    threshold = min(
        THRESHOLD[options.sensitive] if whole else _REST_THRESHOLD, _usual_threshold(database, judge)
    )
    # A class with a parent need not be guessed at.
    plain = (candidates.standing >= PLAIN_BITS) & whole
    plain[wider.candidate[~is_clan]] = False
    real = candidates.family != database.hierarchy.outsider
    highest_needed = np.where(plain, judge.plain_threshold[0], 1)
    assigned = real & _passing(candidates, confidence, real, threshold, highest_needed, options, whole)
    clan = assigned.copy()
    clan[wider.candidate[is_clan & (sure >= _CLAN_THRESHOLD)]] = True

    parents = _standing_in(candidates, wider, np.where(is_clan, -1, sure), confidence, assigned, options)
    stood_for, under = wider.candidate[parents], np.isin(wider.sisters[0], parents)
    entry, sister = wider.sisters[0][under], wider.sisters[1][under]
    assigned[sister] = assigned[stood_for] = False
    kept = assigned | (confidence >= _NEAR_MISS) | clan
    kept[sister[firsts(entry, -candidates.standing[sister], count=_MOST_SISTERS - 1)]] = kept[stood_for] = (
        True
    )
    if whole:  # The best guess.
        kept[firsts(candidates.query, -confidence, -candidates.standing)] = True
    verdict = Verdict(
        np.concatenate([candidates.family[kept], wider.number[parents]]),
        np.concatenate([confidence[kept], sure[parents]]),
        np.concatenate([assigned[kept], np.ones(len(parents), bool)]),
        np.concatenate([clan[kept], np.ones(len(parents), bool)]),
    )
    return _drafts(database, matches, candidates, np.concatenate([np.flatnonzero(kept), stood_for]), verdict)


def _standing_in(
    candidates: Candidates,
    wider: Wider,
    sure: np.ndarray,
    confidence: np.ndarray,
    assigned: np.ndarray,
    options: Options,
) -> np.ndarray:
    """The entries of `wider` that become the answer: the narrowest sure parent, where no sister is sure."""
    own = options.min_confidence
    settled = assigned & (confidence >= (_SISTER_THRESHOLD if own is None else own))
    one, rival = candidates.rivals
    settled[one[settled[rival]]] = True
    # A far ancestor, such as "resistance genes", must be borne out by several of its classes.
    has_sister = np.bincount(wider.sisters[0], minlength=len(sure)) > 0
    fitting = has_sister | (ranks(wider.candidate) == 0)
    parents = np.flatnonzero(
        (sure >= (THRESHOLD[False] if own is None else own)) & fitting & ~settled[wider.candidate]
    )
    return parents[ranks(wider.candidate[parents]) == 0]


def _usual_threshold(database: Database, judge: Confidence) -> float:
    """The more families a model has, the fewer queries are of none, and the less it need fear a guess."""
    if judge.reach[0]:  # Many close classes are not many kinds of protein.
        return THRESHOLD[False]
    families = np.log(max(database.hierarchy.outsider, 1))
    return float(np.interp(families, np.log(_MANY_FAMILIES), (THRESHOLD[False], _LOWEST_USUAL)))


def within_reach(identity: np.ndarray, reach: float) -> np.ndarray:
    """Where classes are narrower than homology, a protein further away than members are is no member."""
    return chance((identity - reach) / _SPREAD) if reach else np.ones(len(identity))


def _passing(
    candidates: Candidates,
    confidence: np.ndarray,
    real: np.ndarray,
    threshold: float,
    highest_needed: np.ndarray,
    options: Options,
    whole: bool,
) -> np.ndarray:
    bits = candidates.standing
    order = np.lexsort((-bits, -confidence, ~real, candidates.query))
    place = np.argsort(order)
    first = order[np.searchsorted(candidates.query, candidates.query)]
    needed = np.full(len(order), _FURTHER_THRESHOLD if whole else threshold)
    needed[first] = threshold
    needed = np.minimum(needed, highest_needed)
    if options.min_confidence is not None:
        needed[:] = options.min_confidence
    one, other = candidates.rivals
    beaten = one[np.where(real[other], place[other] < place[one], confidence[other] > confidence[one])]
    needed[beaten] = np.maximum(needed[beaten], _BEATEN_THRESHOLD)
    passing = confidence >= needed
    return passing & passing[first]


def _drafts(
    database: Database, matches: Matches, candidates: Candidates, chosen: np.ndarray, verdict: Verdict
) -> np.ndarray:
    """One for each chosen candidate's best claim, and for each repeat of its family in the same alignment."""
    claims, best = candidates.claims, candidates.claim[chosen]
    at = claims.alignment
    keys = at << 32 | database.proteins.domains["family"][claims.domain]
    order = np.argsort(keys, kind="stable")
    call, place = expand(*(np.searchsorted(keys[order], keys[best], side) for side in ("left", "right")))
    claim = order[place]
    repeat = claims.covered[claim] >= _REPEAT_COVERAGE
    call, claim = (
        values[(repeat & verdict.assigned[call]) | (claim == best[call])] for values in (call, claim)
    )
    drafts = np.zeros(len(call), DRAFT)
    for name, values in verdict._asdict().items():
        drafts[name] = values[call]
    for name in ("start", "end", "gap_start", "gap_end", "bits", "protein", "alignment"):
        drafts[name] = getattr(claims, name)[claim]
    drafts["record"], drafts["identity"] = candidates.query[chosen[call]], matches.both.identity[at[claim]]
    drafts["match"], drafts["exact"] = -1, database.proteins.domains["exact"][claims.domain[claim]]
    drafts["centres"] = np.append(claims.protein, -1)[candidates.of_profiles[chosen[call], :2]]
    return drafts
