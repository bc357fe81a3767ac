"""How the hot loops are compiled.

Kernels are serial and release the GIL, so threads and forked workers can both run them. They
allocate nothing: without reference counting they compile faster and run without atomic operations.
"""

import os
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numba
import numpy as np

from classifier.core.folders import data_dir

Given = Annotated[np.ndarray, "read-only"]
"""A kernel's argument that it only reads. So are the arrays in a tuple, unless its class is `writable`."""

Group = TypeVar("Group", bound=type)

# `_nrt` and `no_cfunc_wrapper` are numba's private names, which is why its version is capped.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_NO_KERNELS = "reading", "output", "evaluation", "spelling"  # Packages that no kernel imports from.
_writable: set[type] = set()


def writable(group: Group) -> Group:
    """Marks a named tuple of arrays that a kernel fills or works in."""
    _writable.add(group)
    return group


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())  # type: ignore[attr-defined]
    compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    numba.config.CACHE_DIR = theirs  # type: ignore[attr-defined]
    given = [hint is Given for name, hint in function.__annotations__.items() if name != "return"]

    @wraps(function)
    def call(*arguments: Any) -> Any:
        pairs = zip(arguments, given, strict=True)
        return compiled(
            *(_frozen(value) if only or isinstance(value, tuple) else value for value, only in pairs)
        )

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
    elif isinstance(value, tuple) and type(value) not in _writable:
        value = getattr(value, "_make", tuple)(map(_frozen, value))
    return value


@cache
def _cache_folder() -> Path:
    """Numba watches only a kernel's own file, and compiles constants in. So the folder is named for all
    source that a kernel could take one from, and for whether bounds are checked."""
    package = Path(__file__).parents[1]
    files = (file for file in sorted(package.rglob("*.py")) if file.parent.name not in _NO_KERNELS)
    version = zlib.crc32(b"".join(map(Path.read_bytes, files)), bool(numba.config.BOUNDSCHECK))  # type: ignore[attr-defined]
    home = package / "__pycache__" if os.access(package, os.W_OK) else data_dir()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home, f"kernels-{version:08x}")
