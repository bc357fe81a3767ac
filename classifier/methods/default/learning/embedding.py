"""The seed index, the projection matrix and the reference's vectors."""

import numpy as np

from classifier.align.seeds import masked, seed_buckets
from classifier.compiled.kpca import fit_projection
from classifier.core.layout import DIMENSIONS
from classifier.core.ragged import ranks
from classifier.core.sequences import Sequences
from classifier.core.threads import in_parts
from classifier.methods.default.searching.matches import embed
from classifier.methods.default.searching.votes import Voters, similarity, vote
from classifier.model.engines import Embedding
from classifier.model.proteins import Proteins
from classifier.profiles.indexing import invert

_REPRESENTATIVES = 4000
_SPEAKERS = 8  # How many members stand for a representative in the kernel matrix.
_ROW_ENTRIES = 200
_BUCKETS = 1 << 20, 1 << 24  # The fewest and the most keys of the seed index.


def learn_embedding(labelled: Proteins, threads: int | None) -> tuple[Embedding, np.ndarray]:
    """The embedding, and the reference's vectors in it."""
    proteins = labelled.sequences
    buckets = int(np.clip(len(proteins.letters) // 2, *_BUCKETS))
    seeds = invert(*seed_buckets(masked(proteins), buckets), buckets)
    voters = Voters.of(labelled, seeds, np.zeros(labelled.size, bool))
    sizes = np.bincount(labelled.representative)
    representatives = np.sort(np.argsort(-sizes, kind="stable")[:_REPRESENTATIVES])
    matrix, offset = fit_projection(
        _kernel_matrix(proteins, voters, representatives, threads), len(representatives)
    )
    if len(offset) > DIMENSIONS:
        # Unrelated families are nearly orthogonal, so the leading components alone would lose most of them.
        # A random projection of all components keeps every distance roughly.
        mixing = np.random.default_rng(0).standard_normal((len(offset), DIMENSIONS), np.float32)
        matrix, offset = matrix @ mixing, offset @ mixing
    # A few families span few dimensions; the rest stay zero.
    projection = np.zeros((len(sizes), DIMENSIONS), np.float32)
    projection[representatives, : len(offset)] = matrix
    embedding = Embedding(seeds, projection, np.pad(offset, (0, DIMENSIONS - len(offset))).astype(np.float32))
    vectors = in_parts(lambda part: embed(voters, embedding, proteins.take(part)), proteins.lengths, threads)
    return embedding, np.vstack(list(vectors))


def _kernel_matrix(
    proteins: Sequences, voters: Voters, representatives: np.ndarray, threads: int | None
) -> np.ndarray:
    """Two representatives are as similar as their members are to the other, on average."""
    theirs, size = voters.representative, len(representatives)
    place = np.full(theirs[-1] + 2, size)  # Other representatives, and -1, go to a spare column.
    place[representatives] = np.arange(size)
    order = np.lexsort((np.random.default_rng(0).random(len(theirs)), theirs))
    speakers = order[(ranks(theirs[order]) < _SPEAKERS) & (place[theirs[order]] < size)]
    unprojected = np.zeros((theirs[-1] + 1, 0), np.float32)

    def rows(part: np.ndarray) -> tuple[np.ndarray, ...]:
        votes = vote(masked(proteins.take(speakers[part])), voters, unprojected, _ROW_ENTRIES)
        values = similarity.py_func(votes.representative_counts)  # type: ignore[attr-defined]
        return place[theirs[speakers[part], None]], place[votes.representatives], values

    kernel = np.zeros((size, size + 1), np.float32)
    for row, column, values in in_parts(rows, proteins.lengths[speakers], threads):
        np.add.at(kernel, (row, column), values.astype(np.float32))
    kernel = kernel[:, :size] / np.bincount(place[theirs[speakers]]).astype(np.float32)[:, None]
    return (kernel + kernel.T) / 2
