"""What both methods end with: alignments as results store them, and the user's own conditions."""

import numpy as np

from classifier.align.alignments import Alignments, lengths
from classifier.compiled.nearest import nearest
from classifier.core.options import Options
from classifier.core.ragged import ranks
from classifier.core.sequences import Sequences
from classifier.model.atlas import unit_of
from classifier.model.proteins import Proteins
from classifier.output.findings import HIT, Findings, pairs
from classifier.output.hits import coverages, identities


def evalues(queries: Sequences, found: Alignments, residues: np.ndarray | int) -> np.ndarray:
    """In a search of so many residues."""
    return lengths(queries, found.table["query"]) * residues * np.exp2(-found.bits)


def hit_table(
    proteins: Proteins, theirs: np.ndarray, queries: Sequences, ours: np.ndarray, found: Alignments
) -> np.ndarray:
    """`theirs` and `ours` are the vectors. `found` must be compact, and align whole queries."""
    table, hits = found.table, np.zeros(len(found.table), HIT)
    hits["record"], hits["start"], hits["end"] = table["query"], table["target_start"], table["target_end"]
    for name in ("target", "query_start", "query_end", "matches", "pairs", "first_block", "last_block"):
        hits[name] = table[name]
    hits["bits"], hits["evalue"], hits["listed"] = (
        found.bits.round(1),
        evalues(queries, found, len(proteins.sequences.letters)),
        True,
    )
    own = np.stack([table["target"], table["target"] + 1], axis=1)[:, None]
    _, distances = nearest(theirs, ours[table["query"]], 1, own)
    hits["distance"] = (distances[:, 0] / unit_of(theirs)).round(4)
    return hits


def conclude(found: Findings, eligible: np.ndarray, queries: Sequences, options: Options) -> Findings:
    """Unassign what fails the user's conditions, order the calls, and mark each record's nearest hit.

    A call is judged by its lead: the first of the `eligible` hits that back it.
    """
    calls, hits = found.calls.copy(), found.hits.copy()
    backing = found.backing[eligible[found.backing["hit"]]]
    backing = backing[ranks(backing["call"]) == 0]
    lead = np.full(len(calls), -1)
    lead[backing["call"]] = backing["hit"]
    for least, values in (
        (options.min_identity, identities(hits)),
        (options.min_coverage, coverages(hits, queries.lengths)),
    ):
        calls["assigned"] &= np.append(values, 0)[lead] >= (least or 0)
    calls["assigned"] &= calls["confidence"] >= (options.min_confidence or 0)

    order = np.lexsort((-calls["confidence"], ~calls["assigned"], calls["record"]))
    calls, lead, place = calls[order], lead[order], np.argsort(order)
    leads = np.unique(lead[(calls["assigned"] | (ranks(calls["record"]) == 0)) & (lead >= 0)])
    hits["nearest"][leads[ranks(hits["record"][leads]) == 0]] = True

    def reordered(backing: np.ndarray) -> np.ndarray:
        moved = pairs(place[backing["call"]], backing["hit"])
        return moved[np.argsort(moved["call"], kind="stable")]

    return found._replace(
        calls=calls,
        hits=hits,
        backing=reordered(found.backing),
        profile_backing=reordered(found.profile_backing),
    )
