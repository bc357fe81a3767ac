"""How the hot loops are compiled.

Kernels are serial and release the GIL, so threads and forked workers can both run them. They
allocate nothing: without reference counting they compile faster and run without atomic operations.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any, TypeVar

import numba
import numpy as np

from classifier.compiled.cache import KernelCache

Given = Annotated[np.ndarray, "read-only"]
"""A kernel's argument that it only reads. So are the arrays in a tuple, unless its class is `writable`."""

Group = TypeVar("Group", bound=type)

# `_nrt`, `no_cfunc_wrapper` and the cache's are numba's private names, which is why its version is capped.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_writable: set[type] = set()


def writable(group: Group) -> Group:
    """Marks a named tuple of arrays that a kernel fills or works in."""
    _writable.add(group)
    return group


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if function.__module__.startswith("classifier."):  # The cache watches no other source.
        with suppress(RuntimeError):  # Not even a temporary folder takes a file.
            compiled._cache = KernelCache(function)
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


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that returns an array. A call could do that only with reference counting."""
    return numba.njit(inline="always")(function)


def _frozen(value: Any) -> Any:
    """Numba compiles anew for read-only arrays, so make a fresh model look like a mapped one."""
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value).view()
        value.flags.writeable = False
    elif isinstance(value, tuple) and type(value) not in _writable:
        value = getattr(value, "_make", tuple)(map(_frozen, value))
    return value
