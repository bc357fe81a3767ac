"""The files of a request, before they are a job."""

import hashlib
import io
import re
import time
from collections.abc import Sequence
from typing import IO, Any

from ratvec_site import turns

_HEADER = re.compile(rb"^(?:>[ \t]*|LOCUS +|ID   )([^\s;]*)", re.MULTILINE)
_QUICK = 0.05  # Seconds. Most uploads are read by then, and need not wait for a turn.


class Upload(io.RawIOBase):
    """A file that is read in turns, whatever reads it. Pasted text has no name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._slow_from = file, time.monotonic() + _QUICK
        # Not `name`, which libraries would take for a path on this machine.
        self.file_name = str(getattr(file, "name", None) or "")
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if time.monotonic() > self._slow_from:
            turns.take()
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def checksum(self) -> str:
        checksum = hashlib.file_digest(self, "sha256").hexdigest()
        self.seek(0)
        return checksum


def default_name(uploads: Sequence[Upload]) -> str:
    """That of the first file, or of the first pasted record."""
    names = [upload.file_name for upload in uploads]
    if names == [""]:
        text = uploads[0].read()
        uploads[0].seek(0)
        names = [found.decode(errors="replace")[:60] for found in _HEADER.findall(text)]
        names = names or [re.sub(rb"[^A-Za-z]", b"", text[:100])[:12].decode() + "…"]
    return f"{names[0]} and {len(names) - 1:,} more" if len(names) > 1 else names[0]
