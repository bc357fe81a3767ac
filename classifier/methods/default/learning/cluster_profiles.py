"""A profile for each cluster, with its index."""

import numpy as np

from classifier.align.alignments import Alignments
from classifier.align.fingerprints import lots
from classifier.core.layout import PROFILE_PATTERN
from classifier.core.progress import Progress
from classifier.core.ragged import highest, offsets
from classifier.methods.default.learning import relatives
from classifier.methods.default.learning.domains import locate_domains
from classifier.methods.default.searching.calls import PLAIN_BITS
from classifier.methods.default.searching.features import strength
from classifier.methods.trials import Partition
from classifier.model.engines import TRAITS, Clusters
from classifier.model.proteins import Proteins
from classifier.profiles.columns import Columns
from classifier.profiles.index import ProfileIndex
from classifier.profiles.indexing import index_profiles, sketch

_SEEDS_PER_COLUMN = 10
# Clusters of a family, from which each gets fewer seeds, but not fewer than so.
_CROWD, _FEWEST_SEEDS = 4, 2.5
_LARGE_INDEX = 15_000_000  # Columns. With fewer, the saving is not worth the remote members that it loses.
_TEACHER_LOT = 11
_EVIDENT_BITS = 30  # Of a relative that chance does not explain.
_UNRELATED = 0.4  # A class is not one of homologues if fewer of its clusters align.


def learn_profiles(
    proteins: Proteins,
    clusters: Partition,
    prints: np.ndarray,
    held_out: np.ndarray,
    outsider: int,
    threads: int | None,
    progress: Progress,
) -> tuple[Proteins, Clusters]:
    """Held-out proteins teach no profile but their own cluster's, which can be hidden along with them."""
    progress("Aligning the members of each cluster", 0.15)
    members = relatives.align_members(proteins, clusters, threads)
    teachers = members.take(~held_out[members.table["query"]] & (members.table["pairs"] > 0))
    drawn = lots(prints, _TEACHER_LOT)
    columns = own = relatives.own_columns(proteins, clusters, teachers, drawn, threads)
    query, target = relatives.pair_relatives(proteins, clusters, drawn, outsider)
    teaching = ~held_out[clusters.centres[query]]
    # A second round, with the richer profiles, hardly finds more but shows better where a family ends.
    rounds = 1 if proteins.domains["exact"].all() else 2
    for round_ in range(rounds):
        progress("Learning what each family has in common", 0.3 + 0.4 * round_ / rounds)
        found = relatives.align_clusters(columns, (query[teaching], target[teaching]), threads)
        del columns  # Or a large build would hold three sets at once.
        columns = relatives.enrich(own, found, threads)
    proteins = locate_domains(proteins, clusters, members, found)
    tried = np.bincount(target[teaching], minlength=columns.centres.size)
    traits = _traits(proteins, clusters, teachers, found, tried, ~held_out[clusters.centres])
    del own, members, teachers  # A seventh of a large build's memory.
    progress("Indexing the profiles", 0.7)
    index = index_profiles(
        columns,
        _wanted(proteins, clusters, columns),
        PROFILE_PATTERN,
        _seeds_per_column(proteins, clusters),
        threads,
    )
    return proteins, Clusters(
        clusters.starts, columns.profiles(threads), ProfileIndex(sketch(columns, threads), index), traits
    )


def are_functional(clusters: Clusters) -> bool:
    """Whether most clusters share their class with unrelated ones, as the genes against one drug do."""
    aligned = clusters.traits[:, TRAITS.index("relatives_aligned")]
    return bool(np.sum(aligned < _UNRELATED) > len(aligned) / 2)


def _traits(
    proteins: Proteins,
    clusters: Partition,
    members: Alignments,
    found: Alignments,
    tried: np.ndarray,
    teaches: np.ndarray,
) -> np.ndarray:
    """For each cluster, what to expect of a true member: how well its relatives match, and how many do."""
    order = np.lexsort((found.bits, found.table["target"]))
    strengths = np.append(strength(found.bits[order]), 0)
    counts = np.bincount(found.table["target"], minlength=len(tried))
    quantiles = (offsets(counts)[:-1, None] + counts[:, None] * [0.1, 0.5]).astype(int)
    cluster, family = proteins.families_of(clusters.centres)
    # A held-out cluster must not count, or no true member would ever meet a family of one cluster.
    others = np.bincount(family, teaches[cluster])[family] - teaches[cluster]
    kin = np.bincount(cluster, np.log1p(others)) / np.bincount(cluster)
    lowest = np.ones(len(tried))
    for alignments in (members, found.take(found.bits >= PLAIN_BITS)):
        np.minimum.at(lowest, alignments.table["target"], alignments.identity)
    weak, usual = strengths[np.where(counts[:, None], quantiles, -1)].T
    traits = {
        "weak_relatives": weak,
        "usual_relatives": usual,
        "relatives_aligned": (np.bincount(found.table["target"], found.bits >= _EVIDENT_BITS, len(tried)) + 1)
        / (tried + 1),
        "no_relatives": counts == 0,
        "kin": kin,
        "members": np.log1p(np.bincount(members.table["target"], minlength=len(tried))),
        "lowest_identity": lowest,
    }
    return np.column_stack([traits[name] for name in TRAITS])


def _seeds_per_column(proteins: Proteins, clusters: Partition) -> np.ndarray:
    """A family's profiles have learnt from each other, and finding any of them finds the family."""
    if proteins.sequences.lengths[clusters.centres].sum() < _LARGE_INDEX:
        return np.full(len(clusters.centres), _SEEDS_PER_COLUMN)
    cluster, family = proteins.families_of(clusters.centres)
    rarest = highest(cluster, 1 / np.bincount(family)[family], len(clusters.centres))
    return np.clip(_SEEDS_PER_COLUMN * np.sqrt(_CROWD * rarest), _FEWEST_SEEDS, _SEEDS_PER_COLUMN)


def _wanted(proteins: Proteins, clusters: Partition, columns: Columns) -> np.ndarray:
    """The columns that lie in a domain."""
    cluster, domain = proteins.domains_of(clusters.centres)
    origin, domains = columns.centres.starts[cluster], proteins.domains[domain]
    wanted = np.zeros(len(columns.frequencies), bool)
    for start, end in zip(origin + domains["start"], origin + domains["end"], strict=True):
        wanted[start:end] = True
    return wanted
