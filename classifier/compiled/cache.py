"""Compiled kernels on disk. Numba's own cache runs whatever it finds, and fails with nowhere to write."""

import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from classifier.core.drafts import replacing
from classifier.core.folders import can_make, data_dir, kept, spare_dir

_PACKAGE = Path(__file__).parents[1]
_NO_KERNELS = "reading", "output", "evaluation", "spelling"  # Packages that no kernel imports from.
_CHECKSUM_BYTES = 4


class KernelCache(NullCache):
    """A file for each signature, in numba's own form behind a checksum. A damaged one is compiled again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                if (code := stored[_CHECKSUM_BYTES:]) and stored.startswith(_checksum(code)):
                    # This imports all that numba can compile, which takes longer than a short search.
                    # Compiled code needs it only if it calls numba's runtime.
                    if b"NRT_" in code:
                        context.refresh()
                    return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Addresses, which hold in this process alone.
            return
        name, code = self._file_name(signature, compiled.codegen), dumps(compiled._reduce())
        for folder in _folders():
            with suppress(OSError):  # Read-only or full: then it is compiled again next time.
                folder.parent.mkdir(
                    mode=0o700 if folder.parent == data_dir() else 0o777, parents=True, exist_ok=True
                )
                folder.mkdir(exist_ok=True)
                with replacing(folder / name) as file:
                    file.write(_checksum(code) + code)
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        function = self._function
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        key = repr(
            (function.__module__, function.__code__.co_code, closure, signature, codegen.magic_tuple())
        )
        return f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.kernel"


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code, 1).to_bytes(_CHECKSUM_BYTES)


def _folders() -> Iterator[Path]:
    """In order of preference. A read-only install may still hold what was compiled into its image."""
    name = f"kernels-{_version():08x}"
    chosen = Path(os.environ.get("NUMBA_CACHE_DIR") or _PACKAGE / "__pycache__")
    yield chosen / name
    if not can_make(chosen / name):
        yield (own := kept(name))
        if not can_make(own):
            yield spare_dir() / name


@cache
def _version() -> int:
    """Numba compiles constants in. So this is of all source that a kernel could take one from."""
    files = (
        file
        for file in sorted(_PACKAGE.rglob("*.py"))
        if file.relative_to(_PACKAGE).parts[0] not in _NO_KERNELS
    )
    settings = sys.version_info[:2], numba.__version__, numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
    return zlib.crc32(b"".join(map(Path.read_bytes, files)), zlib.crc32(repr(settings).encode()))
