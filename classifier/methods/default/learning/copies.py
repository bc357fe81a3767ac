"""The seed index. A near copy of another protein is filed only under the seeds that its leader lacks.

Conserved seeds would otherwise list every copy, and a vote would spend its time walking through them.
"""

from typing import NamedTuple

import numpy as np

from classifier.align.seeds import Buckets, masked, seed_buckets
from classifier.compiled.filing import invert
from classifier.compiled.jit import Given, kernel, writable
from classifier.core.layout import PROTEIN_PATTERNS
from classifier.core.ragged import firsts, offsets, runs
from classifier.methods.default.searching.votes import Voters
from classifier.model.engines import VOTER
from classifier.model.proteins import Proteins

_BUCKET_BITS = 20, 24  # The fewest and the most, of a key of the index.
_LARGE = 80_000_000  # Residues, among which nine in ten hits of the shorter seed would be chance.
_SHARED = 0.4  # Of its seeds, and of its leader's, that a copy has in common with it: about 80% identity.
_FEWEST_SEEDS = 20
_PART = 10_000_000  # Residues at a time, since reading their seeds takes eight bytes for each.
_CROWD = 500  # The most proteins of one cluster that a seed lists.
_LEADERS_TRIED = 4  # For each seed, the latest that have it.


@writable
class _Room(NamedTuple):
    newest: np.ndarray  # For each seed, its last link.
    links: np.ndarray  # A leader, and the link before.
    shared: np.ndarray  # With each leader.
    marks: np.ndarray  # For each seed, the last protein whose leader has it.


def index_seeds(proteins: Proteins, cluster: np.ndarray, last: np.ndarray) -> Voters:
    """Those marked `last` lead only each other."""
    sequences = proteins.sequences
    buckets = 1 << int(np.clip(len(sequences.letters).bit_length() - 1, *_BUCKET_BITS))
    pattern = PROTEIN_PATTERNS[len(sequences.letters) > _LARGE]
    parts = [
        seed_buckets(masked(sequences.run(*run)), pattern, buckets) for run in runs(sequences.lengths, _PART)
    ]
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    seeds = Buckets(np.concatenate([part.keys for part in parts]), offsets(sizes))
    del parts
    voters, kept = np.zeros(proteins.size, VOTER), np.ones(len(seeds.keys), bool)
    voters["length"], voters["representative"] = sequences.lengths, proteins.representative
    largest = int(np.bincount(cluster, sizes).max())
    room = _Room(
        np.full(buckets, -1, np.int32),
        np.empty((largest, 2), np.int32),
        np.zeros(proteins.size, np.int32),
        np.full(buckets, -1, np.int32),
    )
    counts = np.zeros(proteins.size + 1, np.int64)
    _choose_leaders(seeds, cluster, np.lexsort((last, cluster)), room, voters, kept, counts)
    owner, place = _crowding(seeds, cluster, voters["leader"] >= 0, last, kept)
    kept[place] = False
    counts[1:] -= np.bincount(owner, minlength=proteins.size)
    return Voters(
        pattern, invert(seeds.keys[kept], counts.cumsum(), buckets), voters, np.zeros(proteins.size, bool)
    )


def _crowding(
    seeds: Buckets, cluster: np.ndarray, copy: np.ndarray, last: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The proteins and places of seeds to leave out, so that no vote walks through a whole large cluster.

    A seed that a crowd shares does not tell its members apart, and a few leaders suffice to find it.
    """
    place = np.flatnonzero(kept & np.repeat(np.bincount(cluster)[cluster] > _CROWD, np.diff(seeds.starts)))
    owner = np.searchsorted(seeds.starts, place, side="right") - 1
    lists = cluster[owner] << 32 | seeds.keys[place]
    _, which, sizes = np.unique(lists, return_inverse=True, return_counts=True)
    spare = sizes[which] > _CROWD
    leading = np.flatnonzero(spare & ~copy[owner])
    spare[leading[firsts(lists[leading], last[owner[leading]], count=_CROWD)]] = False
    return owner[spare], place[spare]


@kernel
def _choose_leaders(
    seeds: Buckets,
    cluster: Given,
    order: Given,
    room: _Room,
    voters: np.ndarray,
    kept: np.ndarray,
    counts: np.ndarray,
) -> None:
    """In `order`, each protein follows the leader of its cluster that shares most seeds, or leads."""
    (keys, starts), (newest, links, shared, marks) = seeds, room
    used = base = 0  # Links are numbered on through all clusters, and those from `base` are this one's.
    for turn, protein in enumerate(order):
        if turn and cluster[protein] != cluster[order[turn - 1]]:
            base = used
        own, leader = keys[starts[protein] : starts[protein + 1]], protein
        for step in (1, -1):  # Counting down again leaves `shared` clean.
            for key in own:
                link = newest[key]
                for _ in range(_LEADERS_TRIED):
                    if link < base:
                        break
                    other, link = links[link - base, 0], links[link - base, 1]
                    shared[other] += step
                    if step > 0 and shared[other] > shared[leader]:
                        leader = other
        theirs, common = keys[starts[leader] : starts[leader + 1]], 0
        for key in theirs:
            marks[key] = protein
        for key in own:
            common += marks[key] == protein
        counts[protein + 1] = len(own)
        if leader != protein and common >= max(_SHARED * max(len(own), len(theirs)), _FEWEST_SEEDS):
            voters[protein].leader, voters[protein].lacks = leader, max(1 - common / len(theirs), 0)
            counts[protein + 1] -= common
            for place in range(starts[protein], starts[protein + 1]):
                kept[place] = marks[keys[place]] != protein
        else:
            voters[protein].leader = -1
            for key in own:
                links[used - base, 0], links[used - base, 1], newest[key] = protein, newest[key], used
                used += 1
