"""The projection matrix and the reference's vectors."""

import numpy as np

from classifier.align.fingerprints import lots
from classifier.align.seeds import masked
from classifier.compiled.kpca import fit_projection
from classifier.core.ragged import firsts
from classifier.core.references import Family
from classifier.core.sequences import Sequences
from classifier.core.threads import in_parts
from classifier.methods.default.searching.vectors import embed
from classifier.methods.default.searching.votes import Voters, similarity, vote
from classifier.methods.vectors import directions
from classifier.model.engines import Embedding
from classifier.model.proteins import Proteins

_REPRESENTATIVES = 2000  # In the kernel matrix. Smaller ones count as unlike all others.
_SPEAKERS = 8  # How many members stand for a representative in the kernel matrix.
_SPEAKER_LOT = 10
_ROW_ENTRIES = 200
_RIDGE = 0.3  # Keeps the slight differences between close classes from being blown up.


def learn_embedding(
    proteins: Proteins,
    voters: Voters,
    prints: np.ndarray,
    families: list[Family],
    threads: int | None,
) -> tuple[Embedding, np.ndarray]:
    """The embedding, and the reference's vectors in it."""
    sequences = proteins.sequences
    sizes = np.bincount(proteins.representative)
    own = (proteins.own_domains(first)["family"].tolist() for first in sizes.cumsum() - sizes)
    names = [sorted({families[number].id for number in each if number < len(families)}) for each in own]
    projection = directions([" ".join(each) for each in names])
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_REPRESENTATIVES])
    kernel = _kernel_matrix(sequences, prints, voters, largest, threads)
    matrix, offset = fit_projection(kernel + _RIDGE * np.eye(len(kernel), dtype=np.float32), len(kernel))
    # Unrelated families are nearly orthogonal, so the leading components alone would lose most of them.
    # A random projection of all components keeps every distance roughly. It is drawn for each
    # representative, and turned onto the components, so that it changes little as a reference grows.
    mixing = (matrix / np.linalg.norm(matrix, axis=0)).T @ projection[largest]
    projection[largest] = matrix @ mixing
    embedding = Embedding(
        Sequences.of([voters.pattern]),
        voters.seeds,
        voters.proteins,
        projection,
        (offset @ mixing).astype(np.float32),
    )
    vectors = in_parts(
        lambda part: embed(voters, embedding, sequences.take(part)), sequences.lengths, threads
    )
    return embedding, np.vstack(list(vectors))


def _kernel_matrix(
    proteins: Sequences, prints: np.ndarray, voters: Voters, representatives: np.ndarray, threads: int | None
) -> np.ndarray:
    """Two representatives are as similar as their members are to the other, on average."""
    theirs, size = voters.proteins["representative"], len(representatives)
    place = np.full(theirs[-1] + 2, size)  # Other representatives, and -1, go to a spare column.
    place[representatives] = np.arange(size)
    speakers = firsts(theirs, lots(prints, _SPEAKER_LOT), count=_SPEAKERS)
    speakers = speakers[place[theirs[speakers]] < size]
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
