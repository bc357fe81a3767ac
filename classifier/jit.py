"""How the hot loops are compiled.

Kernels are serial and release the GIL, so threads and forked workers can both run them. They
allocate nothing: without reference counting they compile faster and run without atomic operations.
"""

import os
import re
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import numpy as np

from classifier.folders import data_dir

_SHAPES_KERNELS = re.compile(rb"classifier\.jit|import numba|from numba|^LANES|^AMINO_ACIDS", re.MULTILINE)
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. Arrays inside tuples are its inputs, and read-only."""
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())  # type: ignore[attr-defined]
    compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    numba.config.CACHE_DIR = theirs  # type: ignore[attr-defined]

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled(*(_frozen(value) if isinstance(value, tuple) else value for value in arguments))

    return call


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return numba.njit(**options)(function)


def _frozen(value: Any) -> Any:
    """Numba compiles anew for read-only arrays, so make a fresh model look like a mapped one."""
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value).view()
        value.flags.writeable = False
    elif isinstance(value, tuple):
        value = getattr(value, "_make", tuple)(map(_frozen, value))
    return value


@cache
def _cache_folder() -> Path:
    """Numba watches only a kernel's own file, so the folder is named for all compiled source."""
    package = Path(__file__).parent
    sources = (file.read_bytes() for file in sorted(package.rglob("*.py")))
    version = zlib.crc32(b"".join(filter(_SHAPES_KERNELS.search, sources)))
    home = package / "__pycache__" if os.access(package, os.W_OK) else data_dir()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home, f"kernels-{version:08x}")
