"""Numba's cache, guarded: by itself it runs whatever it finds, and fails with nowhere to write."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

from classifier.core.drafts import replacing
from classifier.core.folders import can_make, data_dir, spare_dir

_PACKAGE = Path(__file__).parents[1]
_NO_KERNELS = "reading", "output", "evaluation", "spelling"  # Packages that no kernel imports from.


class KernelCache(FunctionCache):
    """A function whose files do not match the checksum beside them is compiled again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        config: Any = numba.config
        theirs, config.CACHE_DIR = config.CACHE_DIR, str(_folder())
        try:
            super().__init__(function)
        finally:
            config.CACHE_DIR = theirs
        self._seal = Path(self.cache_path, f"{self._impl.filename_base}.crc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            stored = self._stored()
            if self._seal.read_bytes() == _checksum(stored):
                # Numba would first import all that it can compile, which takes longer than a short search.
                # Compiled code needs that only if it calls numba's runtime.
                load = super().load_overload if b"NRT_" in stored else self._load_overload
                return load(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        # With a full disk, or no locks, it is compiled again next time.
        with suppress(OSError, NotImplementedError), FileLock(f"{self._seal}.lock", timeout=10):
            if not self._seal.exists() or self._seal.read_bytes() != _checksum(self._stored()):
                for file in self._files():
                    file.unlink()
            super().save_overload(signature, compiled)
            with replacing(self._seal) as seal:
                seal.write(_checksum(self._stored()))

    def _files(self) -> list[Path]:
        return sorted(self._seal.parent.glob(f"{self._seal.stem}.*nb[ic]"))

    def _stored(self) -> bytes:
        return b"".join(map(Path.read_bytes, self._files()))


def _checksum(stored: bytes) -> bytes:
    return f"{len(stored)} {zlib.crc32(stored):08x}".encode()


def _folder() -> Path:
    """Beside the package, or else in the data folder, or else in a private one."""
    name = f"kernels-{_version():08x}"
    if can_make(folder := Path(os.environ.get("NUMBA_CACHE_DIR") or _PACKAGE / "__pycache__", name)):
        return folder
    if can_make(folder := data_dir() / name):
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder
    return spare_dir() / name


@cache
def _version() -> int:
    """Numba compiles constants in. So this is of all source that a kernel could take one from,
    and of whether bounds are checked."""
    files = (
        file
        for file in sorted(_PACKAGE.rglob("*.py"))
        if file.relative_to(_PACKAGE).parts[0] not in _NO_KERNELS
    )
    checked = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
    return zlib.crc32(b"".join(map(Path.read_bytes, files)), checked)
