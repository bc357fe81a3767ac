"""What a method finds for a batch of queries, as compact arrays, and how that is stored."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from classifier.core.ragged import expand
from classifier.model.proteins import Proteins

HIT = np.dtype(
    [
        *((name, "<i4") for name in ("record", "target", "query_start", "query_end", "start", "end")),
        *((name, "<i4") for name in ("matches", "pairs", "first_block", "last_block")),
        *((name, "<f8") for name in ("bits", "evalue", "distance")),
        ("nearest", "?"),  # The neighbour that the record's row names.
        ("listed", "?"),  # Among the record's neighbours, and not only a region's.
        ("by_profile", "?"),  # Aligned and scored through the profile of the protein's cluster.
    ]
)
"""An alignment with a reference protein, or with a library's profile. Ranges are half-open."""

CALL = np.dtype(
    [
        *((name, "<i4") for name in ("record", "family", "start", "end")),
        ("confidence", "<f8"),
        *((name, "?") for name in ("assigned", "exact")),
        ("clan", "?"),  # Its clan is certain.
    ]
)
"""A family on a stretch of a record. The assigned come first, each kind by falling confidence."""

NON_MEMBER = -1
"""The family of a call whose best evidence is a protein that is known to have none."""

BACKING = np.dtype([("call", "<i4"), ("hit", "<i4")])


class Findings(NamedTuple):
    """Every table is in order of record."""

    calls: np.ndarray
    hits: np.ndarray  # With proteins, each record's best first.
    backing: np.ndarray  # Which hits speak for which calls.
    profile_hits: np.ndarray
    profile_backing: np.ndarray
    blocks: np.ndarray  # The ungapped stretches of both kinds of hit, last first.
    vectors: np.ndarray  # In the model's own unit.

    def of_record(self, index: int) -> "Findings":
        """As if it had been alone."""

        def own(table: np.ndarray) -> tuple[int, np.ndarray]:
            first, last = np.searchsorted(table["record"], [index, index + 1])
            part = table[first:last].copy()
            part["record"] = 0
            return first, part

        def backed(table: np.ndarray, backing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            first_hit, hits = own(table)
            part = backing[slice(*np.searchsorted(backing["call"], [first_call, first_call + len(calls)]))]
            return hits, pairs(part["call"] - first_call, part["hit"] - first_hit)

        first_call, calls = own(self.calls)
        proteins, profiles = backed(self.hits, self.backing), backed(self.profile_hits, self.profile_backing)
        return Findings(calls, *proteins, *profiles, self.blocks, self.vectors[index : index + 1])


def pairs(call: np.ndarray, hit: np.ndarray) -> np.ndarray:
    backing = np.zeros(len(call), BACKING)
    backing["call"], backing["hit"] = call, hit
    return backing


def same_record(calls: np.ndarray, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each call, paired with each place of its record in the sorted `records`."""
    return expand(*(np.searchsorted(records, calls["record"], side=side) for side in ("left", "right")))


def from_format_1(stored: Mapping[str, np.ndarray], proteins: Proteins) -> Findings:
    """It left to the reader which hit is the nearest, and which back a call. These were its rules."""
    calls, hits = np.zeros(len(stored["calls"]), CALL), np.zeros(len(stored["hits"]), HIT)
    for table, old in ((calls, stored["calls"]), (hits, stored["hits"])):
        for name in old.dtype.names or ():
            table["target" if name == "protein" else name] = old[name]
    hits["nearest"], hits["listed"] = np.diff(hits["record"], prepend=-1) > 0, True
    calls["clan"] = calls["assigned"]
    call, hit = same_record(calls, hits["record"])
    backs = (hits["query_start"][hit] < calls["end"][call]) & (hits["query_end"][hit] > calls["start"][call])
    backs &= proteins.has_family(hits["target"][hit], calls["family"][call])
    backing = pairs(call[backs], hit[backs])
    return Findings(calls, hits, backing, hits[:0], backing[:0], stored["blocks"], stored["vectors"])
