"""A library's matches, as calls and their evidence."""

import numpy as np

from classifier.core.references import Family
from classifier.methods.vectors import directions
from classifier.model.engines import Shelf
from classifier.output.findings import HIT, Findings, pairs
from classifier.profiles.library import Library
from classifier.profiles.search import Domains

# A match at its threshold is right about three times in four, and a sister of an absent family otherwise.
_AT_THRESHOLD, _GAIN, _MARGIN_UNIT = 1.0, 1.2, 2
_JUST_MISSED, _LOSS_PER_BIT = -1.5, 0.5
_OUTSCORED = 3  # Where another profile has the better match on the same residues.


def shelve(library: Library, families: list[Family]) -> Shelf:
    """Profiles of one clan are alike, and all others are not."""
    numbers = {family.id: number for number, family in enumerate(families)}
    own = [families[numbers[name]] for name in library.ids.texts()]
    rows = directions([family.id for family in own]) + directions([f.clan or f.id for f in own]) / 2
    return Shelf(
        np.array([numbers[family.id] for family in own], np.int32),
        rows / np.linalg.norm(rows, axis=1, keepdims=True),
    )


def standing(domains: Domains) -> Domains:
    """Those not lost to their clan: all that pass, and the near misses of the other profiles."""
    table = domains.table[~domains.table["lost"]]
    keys = table["query"] << 32 | table["profile"]
    return domains._replace(table=table[table["passes"] | ~np.isin(keys, keys[table["passes"]])])


def match_odds(table: np.ndarray) -> np.ndarray:
    """The log-odds that a match names a true family, by its scores alone."""
    margin = table["margin"]
    passing = _AT_THRESHOLD + _GAIN * np.log1p(np.maximum(margin, 0) / _MARGIN_UNIT)
    return np.where(table["passes"], passing, _JUST_MISSED + _LOSS_PER_BIT * margin) - _OUTSCORED * (
        table["lead"] < 0
    )


def with_matches(found: Findings, domains: Domains, match: np.ndarray) -> Findings:
    """`match` is the domain that each call rests on, or -1."""
    call = np.flatnonzero(match >= 0)
    table, hits = domains.table[match[call]], np.zeros(len(call), HIT)
    for name in ("query_start", "query_end", "matches", "pairs", "evalue"):
        hits[name] = table[name]
    hits["record"], hits["target"], hits["bits"] = table["query"], table["profile"], table["bits"].round(1)
    hits["start"], hits["end"] = table["profile_start"], table["profile_end"]
    for name in ("first_block", "last_block"):
        hits[name] = table[name] + len(found.blocks)
    blocks = np.concatenate([found.blocks, domains.blocks], dtype=np.int32)
    return found._replace(profile_hits=hits, profile_backing=pairs(call, np.arange(len(call))), blocks=blocks)
