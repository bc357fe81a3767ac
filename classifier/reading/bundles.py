"""Zip and tar archives, which are read when they hold exactly one file."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from classifier.errors import InputError

_MAX_ENTRIES = 100  # Folders and the litter of file managers.
_MAX_INDEX_BYTES = 1 << 22
_SEVERAL = "The file is an archive of several files. Unpack it, and give them one by one or joined into one."
_NONE = "The archive holds no file."
_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "xl/workbook.xml": "an Excel workbook",
    "META-INF/manifest.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Pages or Numbers document",
}


def only_file(stream: IO[bytes], *, is_zip: bool) -> Iterator[IO[bytes]]:
    """Yield the one file. A tar archive shows a second one only after the first has been read."""
    return _from_zip(stream) if is_zip else _from_tar(stream)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(_ModestReads(file))


class _ModestReads:
    """`zipfile` reads its index at once, and would spend gigabytes on millions of entries."""

    def __init__(self, file: IO[bytes]) -> None:
        self._read, self.seek, self.tell, self.seekable = file.read, file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > _MAX_INDEX_BYTES:
            raise InputError(_SEVERAL)
        return self._read(size)


def _from_zip(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as copy:  # The index is at the end, and a pipe cannot seek.
        shutil.copyfileobj(stream, copy)
        archive = open_zip(copy)
        files = [
            entry for entry in archive.infolist() if not entry.is_dir() and not _is_litter(entry.filename)
        ]
        for entry in files:
            if entry.filename in _DOCUMENTS:
                raise InputError(f"The file is {_DOCUMENTS[entry.filename]}. Save it as plain text.")
        if len(files) != 1:
            raise InputError(_SEVERAL if files else _NONE)
        try:
            member = archive.open(files[0])
        except RuntimeError:
            raise InputError(
                "The zip archive has a password or a rare compression. Unpack it first."
            ) from None
        yield member


def _from_tar(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    found = False
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_SmallHeaders) as archive:
        for number, entry in enumerate(archive):
            wanted = entry.isfile() and not _is_litter(entry.name)
            if (wanted and found) or number > _MAX_ENTRIES:
                raise InputError(_SEVERAL)
            if wanted and (member := archive.extractfile(entry)):
                found = True
                yield member
    while stream.read(1 << 16):  # A compressor's checksum comes last.
        pass
    if not found:
        raise InputError(_NONE)


class _SmallHeaders(tarfile.TarInfo):
    """Refuses an extended header of absurd size, which `tarfile` would read into memory whole."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_SmallHeaders":
        entry = super().frombuf(buf, encoding, errors)
        if entry.issparse() or (not entry.isreg() and not 0 <= entry.size <= 1 << 16):
            raise tarfile.ReadError("oversized header")
        return entry


def _is_litter(name: str) -> bool:
    return PurePosixPath(name).name.startswith(("._", ".DS_Store", "Thumbs.db", "desktop.ini"))
