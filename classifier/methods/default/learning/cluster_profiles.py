"""A profile for each cluster, with its index."""

import numpy as np

from classifier.align.alignments import Alignments
from classifier.core.layout import PROFILE_PATTERN
from classifier.core.progress import Progress
from classifier.core.ragged import offsets
from classifier.methods.default.learning import relatives
from classifier.methods.default.learning.domains import locate_domains
from classifier.methods.default.searching.features import strength
from classifier.methods.trials import Partition
from classifier.model.engines import Clusters
from classifier.model.proteins import Proteins
from classifier.profiles.columns import Columns
from classifier.profiles.index import ProfileIndex
from classifier.profiles.indexing import index_profiles, sketch

_SEEDS_PER_COLUMN = 10


def learn_profiles(
    labelled: Proteins, clusters: Partition, held_out: np.ndarray, threads: int | None, progress: Progress
) -> tuple[Proteins, Clusters]:
    """Held-out proteins teach no profile but their own cluster's, which can be hidden along with them."""
    progress("Aligning the members of each cluster", 0.15)
    members = relatives.align_members(labelled, clusters, threads)
    columns = own = relatives.own_columns(labelled, clusters, members, held_out, threads)
    query, target = relatives.pair_relatives(labelled, clusters)
    teaching = ~held_out[clusters.centres[query]]
    # A second round, with the richer profiles, hardly finds more but shows better where a family ends.
    rounds = 1 if labelled.domains["exact"].all() else 2
    for round_ in range(rounds):
        progress("Learning what each family has in common", 0.25 + 0.3 * round_ / rounds)
        found = relatives.align_clusters(columns, (query[teaching], target[teaching]), threads)
        columns = relatives.enrich(own, found, threads)
    labelled = locate_domains(labelled, clusters, members, found)
    del own, members  # A seventh of a large build's memory.
    progress("Indexing the profiles", 0.55)
    index = index_profiles(
        columns, _wanted(labelled, clusters, columns), PROFILE_PATTERN, _SEEDS_PER_COLUMN, threads
    )
    traits = _traits(labelled, clusters, found, np.bincount(target[teaching], minlength=columns.centres.size))
    return labelled, Clusters(
        clusters.starts, columns.profiles(threads), ProfileIndex(sketch(columns, threads), index), traits
    )


def _traits(labelled: Proteins, clusters: Partition, found: Alignments, tried: np.ndarray) -> np.ndarray:
    """For each cluster, what to expect of a true member: how well its relatives match, and how many do."""
    order = np.lexsort((found.bits, found.table["target"]))
    strengths = np.append(strength(found.bits[order]), 0)
    counts = np.bincount(found.table["target"], minlength=len(tried))
    quantiles = (offsets(counts)[:-1, None] + counts[:, None] * [0.1, 0.5]).astype(int)
    cluster, family = labelled.families_of(clusters.centres)
    kin = np.bincount(cluster, np.log(np.bincount(family))[family]) / np.bincount(cluster)
    return np.column_stack(
        [strengths[np.where(counts[:, None], quantiles, -1)], (counts + 1) / (tried + 1), counts == 0, kin]
    )


def _wanted(labelled: Proteins, clusters: Partition, columns: Columns) -> np.ndarray:
    """The columns that lie in a domain."""
    cluster, domain = labelled.domains_of(clusters.centres)
    origin, domains = columns.centres.starts[cluster], labelled.domains[domain]
    wanted = np.zeros(len(columns.frequencies), bool)
    for start, end in zip(origin + domains["start"], origin + domains["end"], strict=True):
        wanted[start:end] = True
    return wanted
