"""Where a model has proteins and a profile library, each covers for the other."""

from typing import NamedTuple

import numpy as np

from classifier.core.options import Options
from classifier.core.ragged import firsts, highest
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.calls import DRAFT, THRESHOLD
from classifier.methods.default.searching.candidates import overlap
from classifier.methods.default.searching.confidence import chances
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.features import ESTIMATE, Features, strength
from classifier.methods.library.matches import match_odds, standing
from classifier.methods.odds import odds_of
from classifier.model.engines import Arbiter
from classifier.output.findings import same_record
from classifier.profiles.library import Library
from classifier.profiles.search import Domains, search

_UPHELD = 0.4  # The confidence down to which a call of either side stands.
_EVEN_RATIO = 0.7  # A rival with fewer bits than this, for each of a call's own, does not count against it.
_SUPPORT, _OVERRULE, _SILENCE = 2, 6, 4  # In log-odds: a neighbour's word for, its word against, no match.
_SAME_PROTEIN = 0.5, 0.9  # The identities between which a neighbour needs its profile less and less.


class Case(NamedTuple):
    """One entry for each record and family that either side names."""

    domains: Domains
    drafts: np.ndarray  # The neighbours' calls, and then one for each of the domains.
    of_draft: np.ndarray
    record: np.ndarray
    family: np.ndarray
    best: np.ndarray  # The neighbours' best call, or -1.
    features: Features


def hear(
    database: Database,
    library: Library,
    arbiter: Arbiter,
    queries: Sequences,
    calls: np.ndarray,
    sensitive: bool,
) -> Case:
    """`calls` are the neighbours', in order of record."""
    profile_of = np.full(database.hierarchy.outsider + 1, -1)
    profile_of[arbiter.shelf.families] = np.arange(library.size)
    hinted = calls[profile_of[calls["family"]] >= 0]
    domains = standing(
        search(library, queries, sensitive, (hinted["record"].astype(np.int64), profile_of[hinted["family"]]))
    )
    table, matched = domains.table, np.zeros(len(domains.table), DRAFT)
    matched["record"], matched["family"] = table["query"], arbiter.shelf.families[table["profile"]]
    matched["start"], matched["end"], matched["bits"] = (
        table["query_start"],
        table["query_end"],
        table["bits"],
    )
    matched["assigned"], matched["exact"], matched["match"] = table["passes"], True, np.arange(len(table))
    matched["centres"], matched["alignment"] = arbiter.centres[table["profile"]], -1
    matched["protein"] = matched["centres"][:, 0]
    drafts = np.concatenate([calls, matched])
    keys, of_draft = np.unique(
        drafts["record"].astype(np.int64) << 32 | drafts["family"], return_inverse=True
    )
    record, family, theirs, ours = (
        keys >> 32,
        keys & 0xFFFFFFFF,
        of_draft[: len(calls)],
        of_draft[len(calls) :],
    )

    def best_of(cases: np.ndarray, values: np.ndarray) -> np.ndarray:
        order, best = firsts(cases, -values), np.full(len(keys), -1)
        best[cases[order]] = order
        return best

    best, best_match = best_of(theirs, calls["confidence"]), best_of(ours, table["bits"])
    call, match = (
        np.append(calls, np.zeros(1, DRAFT))[best],
        np.append(table, np.zeros(1, table.dtype))[best_match],
    )
    passes, named = match["passes"], best >= 0

    # A neighbour and a profile that want the same residues for different families.
    one, other = same_record(calls, table["query"])
    shared = overlap(calls["start"][one], calls["end"][one], matched["start"][other], matched["end"][other])
    shorter = np.minimum((calls["end"] - calls["start"])[one], (matched["end"] - matched["start"])[other])
    clash = (2 * shared > shorter) & table["passes"][other] & ~passes[theirs[one]]
    clash[clash] = ~database.belong(calls["protein"][one[clash]], matched["family"][other[clash]])
    one, other = one[clash], other[clash]
    # Their ranges differ in length, so bits are compared per residue.
    ratio = calls["bits"][one] / (calls["end"] - calls["start"])[one]
    ratio = (
        np.maximum(ratio, 0.01) / np.maximum(table["bits"] / (matched["end"] - matched["start"]), 0.01)[other]
    )
    dissent = highest(ours[other], calls["confidence"][one] * np.clip(ratio - _EVEN_RATIO, 0, 1), len(keys))
    eclipse = highest(theirs[one], np.clip(1 / ratio - _EVEN_RATIO, 0, 1), len(keys))

    has_profile, by_neighbours = profile_of[family] >= 0, odds_of(call["confidence"])
    alone = np.interp(call["identity"], _SAME_PROTEIN, (1, 0)) * has_profile / (1 + (best_match >= 0))
    by_profile = match_odds(match) + _SUPPORT * call["confidence"] - _OVERRULE * dissent
    features = {
        ESTIMATE: np.where(
            passes | ~named, by_profile, by_neighbours - _SILENCE * alone - _OVERRULE * eclipse
        ),
        "named": named,
        "neighbours": by_neighbours * named,
        "neighbours_assigned": call["assigned"],
        "identity": call["identity"],
        "strength": strength(call["bits"]),
        "has_profile": has_profile,
        "matched": best_match >= 0,
        "passes": passes,
        "margin": np.arcsinh(match["margin"] / 2),
        "match_strength": strength(match["bits"]),
        "profile_covered": match["pairs"] / library.lengths[match["profile"]],
        "match_density": match["bits"] / (match["pairs"] + 20),
        "bias": np.log1p(match["bias"]),
        "dissent": dissent,
        "dissenter_confidence": highest(ours[other], calls["confidence"][one], len(keys)),
        "dissenter_identity": highest(ours[other], calls["identity"][one], len(keys)),
        "eclipse": eclipse,
        "eclipsing_margin": highest(theirs[one], np.arcsinh(table["margin"][other] / 2), len(keys)),
    }
    return Case(domains, drafts, of_draft, record, family, best, features)


def rule(case: Case, arbiter: Arbiter, outsider: int, twinned: np.ndarray, options: Options) -> np.ndarray:
    """The calls that stand. A family's regions are its profile's, if that passes. `twinned` marks records."""
    drafts, features, of_draft = case.drafts.copy(), case.features, case.of_draft
    before = np.append(drafts["confidence"], 0)[case.best]
    sure = twinned[case.record] & features["named"]
    confidence = np.where(
        sure | (case.family == outsider), before, chances(arbiter.network, features).round(3)
    )
    # No profile outweighs the reference's word that this very protein has no family.
    confidence[~sure & np.isin(case.record, case.record[sure & (case.family == outsider)])] = 0
    needed = np.where(features["passes"], _UPHELD, THRESHOLD[False])
    needed = np.where(features["neighbours_assigned"], np.minimum(_UPHELD, 0.8 * before), needed)
    if options.min_confidence is not None:
        needed[:] = options.min_confidence
    assigned = (confidence >= needed) & (case.family != outsider)

    by_profile, best = drafts["match"] >= 0, case.best[of_draft]
    supported = by_profile & (best >= 0)
    for name in ("protein", "centres"):
        drafts[name][supported] = drafts[name][best[supported]]
    # Of each side, what it assigned, or else its one best guess.
    first = np.zeros(len(drafts), bool)
    first[firsts(of_draft, by_profile, -drafts["confidence"], -drafts["bits"])] = True
    passes, upheld = features["passes"][of_draft], features["neighbours_assigned"][of_draft]
    kept = np.where(passes, by_profile, np.where(upheld, drafts["assigned"], first))
    drafts["clan"] = assigned[of_draft] | (drafts["clan"] & ~drafts["assigned"])
    drafts["confidence"], drafts["assigned"] = confidence[of_draft], assigned[of_draft]
    return drafts[kept]
