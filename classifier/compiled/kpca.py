"""Kernel PCA: from the similarities among representatives to a projection matrix."""

from typing import Literal, NamedTuple

import numpy as np

Scaling = Literal["sqrt", "eigenvalue"]
"""Eigenvectors are divided by √λ (textbook) or by λ (the paper)."""

_LARGEST_DENSE = 4000


class Projection(NamedTuple):
    """A string's vector is `row @ matrix - offset`, where `row` is its similarity to each representative."""

    matrix: np.ndarray
    offset: np.ndarray


def fit_projection(
    kernel: np.ndarray, dimensions: int, scaling: Scaling = "sqrt", *, exact: bool = False
) -> Projection:
    """Keep the leading components with a positive eigenvalue, which may be fewer than `dimensions`.

    Those of a large kernel are approximated, unless they must be `exact`.
    """
    from scipy.linalg import eigh

    size, means = len(kernel), kernel.mean(axis=0)
    centred = kernel - means
    centred -= means[:, None] - means.mean()
    wanted = min(dimensions, size)
    if exact or size <= _LARGEST_DENSE:
        values, vectors = eigh(centred, overwrite_a=True, driver="evd")
        values, vectors = values[::-1][:wanted], vectors[:, ::-1][:, :wanted]
    else:
        from sklearn.utils.extmath import randomized_svd

        vectors, values, right = randomized_svd(centred, wanted, n_iter=4, random_state=0)
        values = values * np.sign(np.sum(vectors * right.T, axis=0))
    # A similarity that is not positive semi-definite has directions with no real coordinates.
    real = values > max(values.max(), 1.0) * size * np.finfo(values.dtype).eps
    values, vectors = values[real], vectors[:, real]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    # Each eigenvector sums to zero, so centring a new row comes down to one constant offset.
    matrix = np.ascontiguousarray(vectors / (np.sqrt(values) if scaling == "sqrt" else values))
    return Projection(matrix, means @ matrix)
