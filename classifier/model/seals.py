"""Remembering that a large model's files passed a check, so that a short run need not read them all."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from classifier import __version__
from classifier.core.folders import data_dir

_WORTH_SEALING = 100_000_000  # Bytes. A smaller model is checked in no time.
_SETTLED = 2  # Seconds. A file that is younger could change again within one tick of its clock.
_LIFETIME = 7 * 24 * 3600  # After which a model is read again, since a disk can decay without any write.


class Seal(NamedTuple):
    mark: Path | None = None  # An empty file, named for the check and for the state of every file.
    holds: bool = False

    def put(self) -> None:
        if self.mark and not self.holds:
            with suppress(OSError):  # Without a place for it, the next run checks again.
                data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
                self.mark.parent.mkdir(exist_ok=True)
                self.mark.touch()


def seal_of(folder: Path, check: str) -> Seal:
    """Call it before the check. Any write to a file breaks the seal, as nobody can set a change time."""
    try:
        files = {file.name: file.stat() for file in sorted(folder.iterdir())}
    except OSError:
        return Seal()
    now, states = time.time(), files.values()
    if sum(s.st_size for s in states) < _WORTH_SEALING or any(now - s.st_ctime < _SETTLED for s in states):
        return Seal()
    stamps = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in files.items()]
    mark = data_dir() / "checked" / hashlib.sha256(repr((check, __version__, stamps)).encode()).hexdigest()
    with suppress(OSError):
        return Seal(mark, now - mark.stat().st_mtime < _LIFETIME)
    return Seal(mark)
