"""A string's vector: its kernel values with the representatives, times the projection matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from classifier.compiled.jit import Given, kernel
from classifier.compiled.kpca import Projection, Scaling, fit_projection
from classifier.core.threads import in_parts
from classifier.errors import InputError
from classifier.strings.similarities import Rows

_BLOCK_LETTERS = 30_000  # With a charge for each string, this keeps a block's arrays in the cache.
_STRING_CHARGE = 100


@dataclass(frozen=True)
class Kernel:
    """What is made of a similarity s: s itself, s to the power h, or exp(-h (1 - s)²)."""

    name: str = "linear"
    h: float = 2

    def __post_init__(self) -> None:
        if self.name not in ("linear", "poly", "rbf"):
            raise InputError(f"There is no kernel {self.name!r}. Choose from linear, poly, rbf.")
        if not self.h > 0:
            raise InputError(f"The kernel's h must be above 0, and not {self.h}.")

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.name == "rbf":
            return np.exp(-self.h * (1 - values) ** 2)
        if self.name == "poly" and self.h % 1 and (values < 0).any():
            raise InputError("This similarity can be negative, so a polynomial kernel needs a whole h.")
        return values**self.h if self.name == "poly" else values


def project(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix` in a fixed order, so that a string's vector never depends on its batch."""
    out = np.zeros((len(rows), matrix.shape[1]), matrix.dtype)
    _multiply(rows, matrix, out)
    return out


@kernel
def _multiply(rows: Given, matrix: Given, out: np.ndarray) -> None:
    for inner in range(len(matrix)):
        for row in range(len(rows)):
            weight = rows[row, inner]
            for column in range(matrix.shape[1] if weight != 0 else 0):
                out[row, column] += weight * matrix[inner, column]


class Embedding(NamedTuple):
    rows: Rows
    kernel: Kernel
    projection: Projection

    @classmethod
    def fit(
        cls, rows: Rows, among: np.ndarray, kernel: Kernel, dimensions: int, scaling: Scaling
    ) -> "Embedding":
        """`among` holds the representatives' similarities to each other."""
        if dimensions < 1:
            raise InputError(f"An embedding needs at least one dimension, and not {dimensions}.")
        values = kernel(among)
        projection = fit_projection((values + values.T) / 2, dimensions, scaling, exact=True)
        if not projection.offset.size:  # Nothing tells the representatives apart: all strings lie at 0.
            projection = Projection(np.zeros((len(among), 1)), np.zeros(1))
        return cls(rows, kernel, projection)

    def __call__(
        self,
        strings: Sequence[str],
        threads: int | None = 1,
        dtype: type = np.float32,
        multiply: Callable[..., Any] = project,
    ) -> np.ndarray:
        """The strings' vectors. `np.matmul` multiplies faster, but rounds by the batch's shape."""
        matrix, offset = self.projection
        vectors: np.ndarray = np.empty((len(strings), len(offset)), dtype)

        def fill(block: np.ndarray) -> None:
            rows = self.kernel(self.rows([strings[number] for number in block]))
            vectors[block] = multiply(rows.astype(matrix.dtype, copy=False), matrix) - offset

        sizes = np.array([len(string) + _STRING_CHARGE for string in strings])
        list(in_parts(fill, sizes, threads, _BLOCK_LETTERS))
        return vectors
