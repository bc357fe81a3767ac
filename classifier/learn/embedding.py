"""The seed index, the projection matrix and the reference's vectors."""

import numpy as np

from classifier.kpca import fit_projection
from classifier.layout import DIMENSIONS
from classifier.learn.bulk import in_parts
from classifier.learn.indexes import index_proteins
from classifier.learn.labelled import Labelled
from classifier.search.database import Database
from classifier.search.matches import embed
from classifier.search.seeds import masked
from classifier.search.sequences import ranks
from classifier.search.votes import similarity, vote
from classifier.store import Arrays

_REPRESENTATIVES = 4000
_SPEAKERS = 8  # How many members stand for a representative in the kernel matrix.
_ROW_ENTRIES = 200


def learn_embedding(labelled: Labelled, threads: int | None) -> Arrays:
    """With these arrays added to the reference's own, a `Database` can embed."""
    seeds = index_proteins(labelled.sequences)
    arrays = {"seed_starts": seeds.starts, "seed_entries": seeds.entries}
    database = Database(labelled.arrays() | arrays)
    sizes = np.bincount(labelled.group)
    representatives = np.sort(np.argsort(-sizes, kind="stable")[:_REPRESENTATIVES])
    matrix, offset = fit_projection(_kernel_matrix(database, representatives, threads), len(representatives))
    if len(offset) > DIMENSIONS:
        # Unrelated families are nearly orthogonal, so the leading components alone would lose most of them.
        # A random projection of all components keeps every distance roughly.
        mixing = np.random.default_rng(0).standard_normal((len(offset), DIMENSIONS), np.float32)
        matrix, offset = matrix @ mixing, offset @ mixing
    # A few families span few dimensions; the rest stay zero.
    arrays["projection"] = np.zeros((len(sizes), DIMENSIONS), np.float32)
    arrays["projection"][representatives, : len(offset)] = matrix
    arrays["offset"] = np.pad(offset, (0, DIMENSIONS - len(offset))).astype(np.float32)
    database.arrays |= arrays
    proteins = labelled.sequences
    vectors = in_parts(lambda part: embed(database, proteins.take(part)), proteins.lengths, threads)
    return arrays | {"vectors": np.vstack(list(vectors))}


def _kernel_matrix(database: Database, representatives: np.ndarray, threads: int | None) -> np.ndarray:
    """Two representatives are as similar as their members are to the other, on average."""
    group, size = database.arrays["group"], len(representatives)
    place = np.full(group[-1] + 2, size)  # Other groups, and -1, go to a spare column.
    place[representatives] = np.arange(size)
    order = np.lexsort((np.random.default_rng(0).random(len(group)), group))
    speakers = order[(ranks(group[order]) < _SPEAKERS) & (place[group[order]] < size)]
    unprojected = np.zeros((group[-1] + 1, 0), np.float32)

    def rows(part: np.ndarray) -> tuple[np.ndarray, ...]:
        votes = vote(
            masked(database.proteins.take(speakers[part])), database.voters, unprojected, _ROW_ENTRIES
        )
        return place[group[speakers[part], None]], place[votes.groups], similarity.py_func(votes.group_counts)  # type: ignore[attr-defined]

    kernel = np.zeros((size, size + 1), np.float32)
    for row, column, values in in_parts(rows, database.proteins.lengths[speakers], threads):
        np.add.at(kernel, (row, column), values.astype(np.float32))
    kernel = kernel[:, :size] / np.bincount(place[group[speakers]]).astype(np.float32)[:, None]
    return (kernel + kernel.T) / 2
