"""Zip and tar archives, read from a stream."""

import io
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.wrong_formats import EmptyInput

_MAX_ENTRIES = 4 * limits.MAX_SAMPLES  # With folders and the litter of file managers.
_MAX_INDEX_BYTES = 1 << 22
_MAX_HEADER_BYTES = 1 << 17
_TOO_MANY = f"The archive has more than the limit of {limits.MAX_SAMPLES:,} files. Split it into parts."
_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "xl/workbook.xml": "an Excel workbook",
    "META-INF/manifest.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Pages or Numbers document",
}

Member = tuple[str, IO[bytes] | None]  # A link has no content.


def members(stream: io.BufferedReader, scratch: Path | None = None) -> Iterator[Member]:
    """Each file with its path, to be read before the next is asked for."""
    found = False
    for member in _from_zip(stream, scratch) if stream.peek().startswith(b"PK\3\4") else _from_tar(stream):
        found = True
        yield member
    if not found:
        raise EmptyInput("The archive holds no file.")


def only_file(stream: io.BufferedReader) -> Iterator[IO[bytes]]:
    """Yield the one file. A second one shows only after the first has been read."""
    for number, file in enumerate(file for _, file in members(stream) if file):
        if number:
            raise InputError("The file is an archive of several files. Unpack it, and give the files.")
        yield file


def is_litter(name: str) -> bool:
    return PurePosixPath(name).name.startswith(("._", ".DS_Store", "Thumbs.db", "desktop.ini"))


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(_ModestReads(file))


class _ModestReads:
    """`zipfile` reads its index at once, and would spend gigabytes on millions of entries."""

    def __init__(self, file: IO[bytes]) -> None:
        self._read, self.seek, self.tell, self.seekable = file.read, file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > _MAX_INDEX_BYTES:
            raise InputError(_TOO_MANY)
        return self._read(size)


def _from_zip(stream: IO[bytes], scratch: Path | None) -> Iterator[Member]:
    with tempfile.TemporaryFile(dir=scratch) as copy:  # The index is at the end, and a pipe cannot seek.
        shutil.copyfileobj(stream, copy)
        archive = open_zip(copy)
        files = [each for each in archive.infolist() if not each.is_dir() and not is_litter(each.filename)]
        for entry in files:
            if entry.filename in _DOCUMENTS:
                raise InputError(f"The file is {_DOCUMENTS[entry.filename]}. Save it as plain text.")
        for entry in files:
            try:
                # zipfile unpacks bzip2 and LZMA with no bound on the size of a piece or of the window.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError
                member = archive.open(entry)
            except RuntimeError:
                raise InputError(
                    "The zip archive has a password or a rare compression. Unpack it first."
                ) from None
            yield entry.filename.replace("\\", "/"), member


def _from_tar(stream: IO[bytes]) -> Iterator[Member]:
    source = _Rationed(stream)
    with tarfile.open(fileobj=source, mode="r|") as archive:  # type: ignore[call-overload]
        for number, entry in enumerate(iter(archive.next, None)):
            if number > _MAX_ENTRIES:
                raise InputError(_TOO_MANY)
            if entry.issparse() or entry.size < 0:
                raise tarfile.ReadError("not a plain file")
            archive.members.clear()
            source.ration = entry.size + _MAX_HEADER_BYTES
            if (entry.issym() or entry.islnk()) and not is_litter(entry.name):
                yield entry.name, None
            elif entry.isfile() and (member := archive.extractfile(entry)):
                if not is_litter(entry.name):
                    yield entry.name, member
                _drain(member)
            source.ration = _MAX_HEADER_BYTES
    _drain(stream)  # A compressor's checksum comes last.


class _Rationed:
    """`tarfile` reads an extended header whole, whatever its size. So it gets few bytes between files."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.ration = stream, _MAX_HEADER_BYTES

    def read(self, size: int) -> bytes:
        self.ration -= size
        if self.ration < 0:
            raise InputError("The archive is damaged: it has a header of absurd size. Pack it again.")
        return self._stream.read(size)


def _drain(stream: IO[bytes]) -> None:
    while stream.read(1 << 16):
        pass
