"""Samples as one upload, in which the service finds the same names in the same order."""

import io
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from classifier.reading import limits, streams
from classifier.reading.sample_names import NAMED
from classifier.reading.samples import Sample


@contextmanager
def parcel(samples: list[Sample]) -> Iterator[tuple[str, IO[bytes]]]:
    """A file's name and content. Refused samples are left out."""
    usable = [sample for sample in samples if not sample.error]
    if not usable:
        yield "-", io.BytesIO(b"\n")
        return
    if len(usable) == 1:
        with usable[0].open() as file:
            _size(file)
            yield f"{usable[0].name}{NAMED}", file
        return
    with tempfile.TemporaryFile() as packed:
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for sample in usable:
                with sample.open() as file:
                    entry = tarfile.TarInfo(f"{sample.name}{NAMED}")
                    entry.size = _size(file)
                    archive.addfile(entry, file)
        packed.seek(0)
        yield "samples.tar", packed


def _size(file: IO[bytes]) -> int:
    """By reading, since it may be a pipe that has been read only in part."""
    start, size = file.tell(), 0
    while chunk := file.read(streams.BLOCK):
        if (size := size + len(chunk)) > limits.MAX_BYTES:
            raise streams.too_large(limits.MAX_BYTES)
    file.seek(start)
    return size
