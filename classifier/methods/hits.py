"""Alignments with neighbours, as results store them."""

import numpy as np

from classifier.align.alignments import Alignments, lengths
from classifier.compiled.nearest import nearest
from classifier.core.sequences import Sequences
from classifier.model.atlas import unit_of
from classifier.model.proteins import Proteins
from classifier.output.results import HIT


def hit_table(
    proteins: Proteins, theirs: np.ndarray, queries: Sequences, ours: np.ndarray, found: Alignments
) -> np.ndarray:
    """`theirs` and `ours` are the vectors. `found` must be compact, and align whole queries."""
    table, hits = found.table, np.zeros(len(found.table), HIT)
    hits["record"], hits["protein"] = table["query"], table["target"]
    hits["start"], hits["end"] = table["target_start"], table["target_end"]
    for name in ("query_start", "query_end", "matches", "pairs", "first_block", "last_block"):
        hits[name] = table[name]
    bits = found.bits
    hits["bits"] = bits.round(1)
    hits["evalue"] = lengths(queries, table["query"]) * len(proteins.sequences.letters) * np.exp2(-bits)
    own = np.stack([table["target"], table["target"] + 1], axis=1)[:, None]
    _, distances = nearest(theirs, ours[table["query"]], 1, own)
    hits["distance"] = (distances[:, 0] / unit_of(theirs)).round(4)
    return hits
