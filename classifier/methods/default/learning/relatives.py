"""Each cluster's profile learns from its own members, and then from other clusters of its families."""

import numpy as np

from classifier.align.alignments import Alignments, align, lengths
from classifier.align.bands import align_relatives
from classifier.align.blosum import BLOSUM62
from classifier.align.bulk import align_all
from classifier.align.targets import Targets
from classifier.core.ragged import expand, firsts, ranks
from classifier.methods.trials import Partition
from classifier.model.proteins import Proteins
from classifier.profiles.columns import Columns, blend

_MEMBERS = 50
_RELATIVES, _MOST_RELATIVES = 24, 96  # For a cluster of up to three families, and for one of any number.
_MOST_CELLS = 4_000_000  # Two giants are not worth aligning.
_RELATIVE_BITS = 20
_OWN_WEIGHT = 2.0


def align_members(proteins: Proteins, clusters: Partition, threads: int | None) -> Alignments:
    centres = Targets.of_proteins(proteins.sequences.take(clusters.centres), BLOSUM62)
    cluster, member = expand(clusters.centres + 1, clusters.starts[1:])
    return align_all(align_relatives, proteins.sequences, centres, member, cluster, threads)


def own_columns(
    proteins: Proteins, clusters: Partition, members: Alignments, drawn: np.ndarray, threads: int | None
) -> Columns:
    """From the members with the lowest of the `drawn` lots."""
    chosen = members.take(firsts(members.table["target"], drawn[members.table["query"]], count=_MEMBERS))
    return blend(
        proteins.sequences.take(clusters.centres), clusters.centres, 1.0, chosen, proteins.sequences, threads
    )


def pair_relatives(
    proteins: Proteins, clusters: Partition, drawn: np.ndarray, outsider: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, a random few of the others that share a family with it."""
    cluster, family = proteins.families_of(clusters.centres)
    order = np.lexsort((drawn[clusters.centres[cluster]], family))
    order = order[family[order] != outsider]
    family, cluster = family[order], cluster[order]
    # Each takes those that follow it in its family's shuffled ring.
    place, size = ranks(family), np.bincount(family)[family]
    families = np.bincount(cluster)[cluster]
    wanted = np.minimum(np.maximum(_RELATIVES // families, _RELATIVES // 3), -(-_MOST_RELATIVES // families))
    entry, step = expand(np.ones_like(size), np.minimum(size, wanted + 1))
    other = cluster[entry - place[entry] + (place[entry] + step) % size[entry]]
    target, query = np.divmod(
        np.unique(cluster[entry] * len(clusters.centres) + other), len(clusters.centres)
    )
    size = lengths(proteins.sequences, clusters.centres)
    affordable = size[query] * size[target] <= _MOST_CELLS
    return query[affordable], target[affordable]


def align_clusters(columns: Columns, pairs: tuple[np.ndarray, np.ndarray], threads: int | None) -> Alignments:
    found = align_all(align, columns.centres, Targets.of_profiles(columns.profiles(threads)), *pairs, threads)
    return found.take(found.bits >= _RELATIVE_BITS).compact()


def enrich(own: Columns, relatives: Alignments, threads: int | None) -> Columns:
    return blend(own.centres, np.arange(own.centres.size), _OWN_WEIGHT, relatives, own, threads)
