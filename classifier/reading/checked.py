"""Reads a query file to its end before any of it is used, so that a refusal leaves no partial result."""

import io
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from classifier.core.records import Record
from classifier.reading.fasta import read_fasta

_KEPT_BYTES = 20_000_000  # A file up to this size is kept in memory; a larger one is read twice.
_RECORD_OVERHEAD = 300


@contextmanager
def read_checked(file: IO[bytes]) -> Iterator[tuple[Iterable[Record], int]]:
    """Give the records and their number, or raise InputError."""
    with tempfile.SpooledTemporaryFile(_KEPT_BYTES) as copy:
        first, again = (file, file) if file.seekable() else (io.BufferedReader(_Tee(file, copy)), copy)
        start = again.tell()
        kept = []
        count = size = 0
        for count, record in enumerate(read_fasta(first), 1):  # noqa: B007
            if size <= _KEPT_BYTES:
                size += len(record.sequence) + len(record.description) + _RECORD_OVERHEAD
                kept.append(record)
        if size <= _KEPT_BYTES:
            yield kept, count
        else:
            kept.clear()
            again.seek(start)
            yield read_fasta(again), count


@contextmanager
def rewindable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file itself, or a copy of a pipe, which is checked on the way so that it cannot be endless."""
    if file.seekable():
        yield file
        return
    with tempfile.SpooledTemporaryFile(_KEPT_BYTES) as copy:
        deque(read_fasta(io.BufferedReader(_Tee(file, copy))), maxlen=0)
        yield copy


class _Tee(io.RawIOBase):
    """Copies what is read from a pipe."""

    def __init__(self, source: IO[bytes], copy: IO[bytes]) -> None:
        self._source, self._copy = source, copy

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        buffer[: len(data)] = data
        return self._copy.write(data)
