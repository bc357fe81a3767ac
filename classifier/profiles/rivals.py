"""Domains of different profiles that want the same residues."""

from typing import NamedTuple

import numpy as np

from classifier.compiled.jit import Given, helper, kernel, writable

# Of the shorter one's aligned residues. Neighbouring domains often share a few at their ends.
_MOST_SHARED = 0.3


@writable
class _Outcome(NamedTuple):
    lost: np.ndarray
    rival: np.ndarray  # The bits of the best.


def compete(table: np.ndarray, blocks: np.ndarray, clans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each domain: whether a better one of its clan holds its residues, as Pfam decides; and its bits
    less those of the best rival of any clan. Only domains that pass take residues from others."""
    order = np.lexsort((table["profile"], -table["bits"], table["evalue"], table["query"]))
    ranked, outcome = table[order], _Outcome(np.zeros(len(table), bool), np.zeros(len(table)))
    _compete(ranked, blocks, clans, outcome)
    back = np.argsort(order)
    return outcome.lost[back], table["bits"] - outcome.rival[back]


@kernel
def _compete(ranked: Given, blocks: Given, clans: Given, out: _Outcome) -> None:
    first = 0
    for one in range(len(ranked)):
        own = ranked[one]
        if own.query != ranked[first].query:
            first = one
        for other in range(first, one):
            theirs = ranked[other]
            apart = theirs.query_start >= own.query_end or own.query_start >= theirs.query_end
            if apart or theirs.profile == own.profile:
                continue
            shared = _shared(
                blocks[own.first_block : own.last_block], blocks[theirs.first_block : theirs.last_block]
            )
            if shared > _MOST_SHARED * min(own.pairs, theirs.pairs):
                if own.passes:
                    out.rival[other] = max(out.rival[other], own.bits)
                if theirs.passes:
                    out.rival[one] = max(out.rival[one], theirs.bits)
                    out.lost[one] |= not out.lost[other] and 0 <= clans[own.profile] == clans[theirs.profile]


@helper
def _shared(one: np.ndarray, other: np.ndarray) -> int:
    """Residues that both align. So a domain shares none with one that is inserted into it."""
    shared = mine = theirs = 0
    while mine < len(one) and theirs < len(other):
        start, other_start = one[mine, 0], other[theirs, 0]
        shared += max(min(start + one[mine, 2], other_start + other[theirs, 2]) - max(start, other_start), 0)
        mine, theirs = mine + (start >= other_start), theirs + (start < other_start)
    return shared
