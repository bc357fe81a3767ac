"""The profile library of the default method."""

import numpy as np

from classifier.layout import PROFILE_PATTERN
from classifier.learn import relatives
from classifier.learn.columns import Columns
from classifier.learn.domains import locate_domains
from classifier.learn.indexes import index_profiles, sketch
from classifier.learn.labelled import Labelled
from classifier.learn.relatives import Clusters
from classifier.model import END, FAMILY, START
from classifier.progress import Progress
from classifier.search.sequences import expand
from classifier.store import Arrays

_SEEDS_PER_COLUMN = 8
_ROUNDS = 2


def learn_library(
    labelled: Labelled, clusters: Clusters, held_out: np.ndarray, threads: int | None, progress: Progress
) -> Arrays:
    """Held-out proteins teach no profile but their own cluster's, which can be hidden along with them."""
    progress("Aligning the members of each cluster", 0.15)
    members = relatives.align_members(labelled, clusters, threads)
    columns = own = relatives.own_columns(labelled, clusters, members, held_out, threads)
    query, target = relatives.pair_relatives(labelled, clusters)
    teaching = ~held_out[clusters.centres[query]]
    for round_ in range(_ROUNDS):
        progress("Learning what each family has in common", 0.25 + 0.3 * round_ / _ROUNDS)
        found = relatives.align_clusters(columns, (query[teaching], target[teaching]), threads)
        columns = relatives.enrich(own, found, threads)
    labelled = locate_domains(labelled, clusters, members, found)
    progress("Indexing the profiles", 0.55)
    index = index_profiles(
        columns, _wanted(labelled, clusters, columns), PROFILE_PATTERN, _SEEDS_PER_COLUMN, threads
    )
    cluster, domain = labelled.domains_of(clusters.centres)
    family, _ = np.unique([labelled.domains[domain, FAMILY], cluster], axis=1)
    return {
        "domains": labelled.domains,
        "cluster_starts": clusters.starts,
        "centres": columns.centres.letters,
        "centre_starts": columns.centres.starts,
        "scores": columns.profiles(threads).scores,
        "sketches": sketch(columns, threads),
        "column_starts": index.starts,
        "column_entries": index.entries,
        "family_traits": np.log(np.bincount(family))[:, None],
    }


def _wanted(labelled: Labelled, clusters: Clusters, columns: Columns) -> np.ndarray:
    """The columns that lie in a domain."""
    cluster, domain = labelled.domains_of(clusters.centres)
    origin, domains = columns.centres.starts[cluster], labelled.domains[domain]
    wanted = np.zeros(len(columns.frequencies), bool)
    wanted[expand(origin + domains[:, START], origin + domains[:, END])[1]] = True
    return wanted
