"""Searching a library: the domains that `hmmsearch` reports, with its scores and bounds."""

from typing import NamedTuple

import numpy as np

from classifier.core.ragged import expand
from classifier.core.sequences import CODE, Sequences
from classifier.profiles.candidates import find_candidates
from classifier.profiles.domains import Scored, score_domains
from classifier.profiles.envelopes import Envelopes, Pairs, find_envelopes
from classifier.profiles.filters import Filters, null_bits
from classifier.profiles.forward import Stored
from classifier.profiles.library import Library, stripe_starts
from classifier.profiles.rivals import compete

# Where a profile has no gathering thresholds. An E-value is for one protein against the whole library.
SEQUENCE_EVALUE, DOMAIN_EVALUE = 1e-5, 1e-2

_INTEGERS = (
    "query profile start end query_start query_end profile_start profile_end "
    "first_block last_block matches pairs"
)
_REALS = "bits sequence_bits bias evalue margin lead"
DOMAIN = np.dtype(
    [
        *((name, np.int64) for name in _INTEGERS.split()),
        *((name, np.float64) for name in _REALS.split()),
        ("passes", bool),
        ("lost", bool),
    ],
    align=True,
)
"""Ranges are half-open: `start` and `end` are the envelope, and the other two the alignment. `matches` of
its `pairs` are the consensus. `bias` was taken off `bits` for composition. `margin` is the bits over the
threshold, of the domain or of the sequence, whichever is less. For `lost` and `lead`, see `compete`."""

_NEAR_MISS = 4  # Bits under the threshold, down to which a pair is still reported.
_BIAS_PRIOR = -8  # In bits: HMMER expects one sequence in 256 to match by composition alone.


class Domains(NamedTuple):
    table: np.ndarray  # In order of query, profile and start.
    blocks: np.ndarray  # Ungapped stretches, last first: query start, profile start, length.


def search(
    library: Library,
    queries: Sequences,
    sensitive: bool = False,
    hints: tuple[np.ndarray, np.ndarray] | None = None,
) -> Domains:
    """On one thread. `hints` are queries and profiles to score in any case. Near misses are included."""
    needed = thresholds(library)
    query, profile = find_candidates(library, queries, needed.min(axis=1), sensitive)
    keys = profile * queries.size + query
    if hints:
        keys = np.append(keys, hints[1].astype(np.int64) * queries.size + hints[0])
    profile, query = np.divmod(np.unique(keys), max(queries.size, 1))
    floor = needed[profile, 0] - _NEAR_MISS
    pairs = Pairs(queries.coded(CODE), queries.starts[query], queries.starts[query + 1], profile, floor)
    stored = Stored(
        library.odds.ravel(), library.steps.ravel(), stripe_starts(library.lengths), library.lengths
    )
    envelopes = find_envelopes(pairs, stored, Filters.of(library, sensitive))
    scored = score_domains(pairs, envelopes.found, stored)

    table = np.zeros(len(envelopes.found), DOMAIN)
    pair, table["start"], table["end"] = envelopes.found.T
    table["query"], table["profile"] = query[pair], profile[pair]
    _add_scores(table, queries.lengths[query], envelopes, scored)
    location, slope = library.statistics[table["profile"], -1].T
    table["evalue"] = library.size * np.exp(np.minimum(slope * (location - table["bits"]), 0))
    margins = np.column_stack([table["sequence_bits"], table["bits"]]) - needed[table["profile"]]
    table["margin"] = margins.min(axis=1)
    table["passes"] = table["margin"] >= 0
    _add_alignments(table, scored, queries, library.profiles.centres)
    table = table[np.lexsort((table["start"], table["profile"], table["query"]))]
    table["lost"], table["lead"] = compete(table, scored.blocks, library.clans)
    return Domains(table, scored.blocks)


def thresholds(library: Library) -> np.ndarray:
    """For each profile, the bits that a sequence and a domain need."""
    location, slope = library.statistics[:, -1].T[:, :, None]
    by_evalue = location - np.log(np.array([SEQUENCE_EVALUE, DOMAIN_EVALUE]) / library.size) / slope
    return np.where(library.gathered[:, None], library.gathering, by_evalue)


def _add_scores(table: np.ndarray, lengths: np.ndarray, envelopes: Envelopes, scored: Scored) -> None:
    """A sequence scores as a whole, or by its good domains if that is more. `lengths` are each pair's."""
    pair, inside = envelopes.found[:, 0], table["end"] - table["start"]
    outside, null = np.log2(lengths / (lengths + 3)), null_bits.py_func(lengths)  # type: ignore[attr-defined]

    def by_pair(values: np.ndarray) -> np.ndarray:
        return np.bincount(pair, values, len(lengths))

    def bias(composition: np.ndarray) -> np.ndarray:
        return np.logaddexp2(0, composition + _BIAS_PRIOR)

    composition = np.where(np.isnan(envelopes.composition), scored.composition, envelopes.composition)
    table["bias"] = bias(composition)
    table["bits"] = scored.bits + (lengths[pair] - inside) * outside[pair] - null[pair] - table["bias"]
    good = scored.bits > composition
    summed = by_pair(good * scored.bits) + (lengths - by_pair(good * inside)) * outside - null
    summed = np.where(by_pair(good) > 0, summed - bias(by_pair(good * composition)), -np.inf)
    whole = envelopes.bits - bias(by_pair(composition) + envelopes.between)
    table["sequence_bits"] = np.maximum(whole, summed)[pair]


def _add_alignments(table: np.ndarray, scored: Scored, queries: Sequences, consensus: Sequences) -> None:
    table["first_block"], table["last_block"] = scored.first_block, scored.last_block
    last, first = scored.blocks[scored.first_block], scored.blocks[scored.last_block - 1]
    table["query_start"], table["profile_start"] = first[:, :2].T
    table["query_end"], table["profile_end"] = (last[:, :2] + last[:, 2:]).T
    domain = expand(scored.first_block, scored.last_block)[0]
    block, step = expand(np.zeros(len(domain), np.int64), scored.blocks[:, 2])
    residues = queries.letters[(queries.starts[table["query"]][domain] + scored.blocks[:, 0])[block] + step]
    expected = consensus.letters[
        (consensus.starts[table["profile"]][domain] + scored.blocks[:, 1])[block] + step
    ]
    table["pairs"] = np.bincount(domain, scored.blocks[:, 2], len(table))
    table["matches"] = np.bincount(domain[block], residues == expected, len(table))
