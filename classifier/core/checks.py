"""What the parts of a model check themselves with. The compiled search trusts every index in them."""

from typing import Any

import numpy as np

_LARGEST_NUMBER = 1e15  # Sums of such numbers stay finite.


def require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(part)


def require_array(array: np.ndarray, part: str, dtype: Any, *shape: int | None) -> np.ndarray:
    """None in `shape` is any size."""
    fits = all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
    require(fits and array.dtype == dtype and array.flags.c_contiguous, part)
    require(array.dtype.kind != "f" or (np.abs(array) < _LARGEST_NUMBER).all(), part)
    return array


def require_starts(
    starts: np.ndarray, part: str, pieces: int | None, total: int, shortest: int = 1, dtype: type = np.int64
) -> np.ndarray:
    """The bounds of so many pieces of `total` items. Returns their lengths."""
    require_array(starts, part, dtype, None if pieces is None else pieces + 1)
    require(starts[0] == 0 and starts[-1] == total and (starts[1:] >= starts[:-1]).all(), part)
    lengths = np.diff(starts)
    require(lengths.min(initial=shortest) >= shortest, part)
    return lengths
