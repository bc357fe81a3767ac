"""From files, folders, archives and pipes to a list of plain files that can each be read twice."""

import io
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.copies import Copies
from classifier.reading.wrong_formats import EmptyInput

_MAX_NESTING = 3

Input = Path | tuple[str, IO[bytes]]
"""A file or folder, or an open file with its name."""

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class InputFile(NamedTuple):
    path: PurePosixPath  # Through any archive, as if that were a folder.
    open: Opener = io.BytesIO
    refusal: InputError | None = None


@contextmanager
def files_in(
    inputs: Iterable[Input], scratch: Path | None = None, max_unpacked: int = limits.MAX_UNPACKED
) -> Iterator[list[InputFile]]:
    """In the order given, that of a folder being by name. What archives hold waits under `scratch`."""
    with ExitStack() as stack:
        unpacker = _Unpacker(stack, scratch, max_unpacked)
        for each in inputs:
            if isinstance(each, tuple):
                unpacker.add_open(*each)
            else:
                unpacker.add_path(each)
        yield unpacker.files


def walk(folder: Path) -> Iterator[Path]:
    """A folder's files by name, through links too. Hidden ones are left out."""
    from classifier.reading.bundles import is_litter

    seen = set()

    def within(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) not in seen:
            seen.add(real)
            for path in sorted(folder.iterdir()):
                if path.name.startswith(".") or is_litter(path.name):
                    continue
                if path.is_dir():
                    yield from within(path)
                elif path.is_file() or not path.exists():  # A broken link is worth a word, a socket is not.
                    yield path

    return within(folder)


class _PastLimit(InputError):
    """Refuses the whole job, not one of its files."""


class _Unpacker:
    def __init__(self, stack: ExitStack, scratch: Path | None, max_unpacked: int) -> None:
        self.files: list[InputFile] = []
        self._stack, self._scratch, self._max_unpacked = stack, scratch, max_unpacked
        self._copies = Copies(stack, scratch, partial(_check_sizes, max_unpacked))

    def add_path(self, path: Path) -> None:
        if path.is_dir():
            before = len(self.files)
            for file in walk(path):
                try:
                    self._add(PurePosixPath(file), _opener(file))
                except (FileNotFoundError, PermissionError) as error:
                    self._list(InputFile(PurePosixPath(file), refusal=InputError(f"{error.strerror}.")))
            if len(self.files) == before:
                self._list(InputFile(PurePosixPath(path), refusal=EmptyInput("The folder holds no file.")))
        elif path.is_file():
            self._add(PurePosixPath(path), _opener(path))
        else:
            self.add_open(os.fspath(path), self._stack.enter_context(path.open("rb")))

    def add_open(self, name: str, file: IO[bytes]) -> None:
        if not file.seekable():
            copy = self._stack.enter_context(tempfile.TemporaryFile(dir=self._scratch))  # noqa: SIM115
            file = io.BufferedReader(_Replay(file, copy))
        self._add(PurePosixPath(name), partial(_rewound, file, file.tell()))

    def _add(self, path: PurePosixPath, opener: Opener, depth: int = 0) -> None:
        before = len(self.files)
        try:
            with opener() as file, streams.refusing_damage():
                stream = streams.decompressed(file, max(self._max_unpacked, limits.MAX_BYTES))
                if streams.is_archive(stream):
                    return self._add_members(path, stream, depth)
        except _PastLimit:
            raise
        except InputError as refusal:
            del self.files[before:]  # Nothing is to be trusted of an archive that proves damaged.
            return self._list(InputFile(path, refusal=refusal))
        self._list(InputFile(path, opener))

    def _add_members(self, path: PurePosixPath, stream: io.BufferedReader, depth: int) -> None:
        from classifier.reading.bundles import members  # Slow to import.

        if depth >= _MAX_NESTING:
            raise InputError("The file is packed many times over. Unpack it first.")
        for name, member in members(stream, self._scratch):
            inner = path / name.lstrip("/")
            if member and self._copies.count >= 2 * limits.MAX_SAMPLES:
                raise _too_many()
            if member:
                self._add(inner, _opener(self._copies.add(member)), depth + 1)
            else:
                link = InputError(
                    "The archive has only a link to this file. Pack it with 'tar --dereference'."
                )
                self._list(InputFile(inner, refusal=link))

    def _list(self, file: InputFile) -> None:
        self.files.append(file)
        if len(self.files) > limits.MAX_SAMPLES:
            raise _too_many()


def _check_sizes(max_unpacked: int, one: int, total: int) -> None:
    if total > max_unpacked:
        raise _PastLimit(
            f"The archive expands past the limit of {max_unpacked / 1e9:g} GB. Split it into parts."
        )
    if one > limits.MAX_BYTES:
        raise streams.too_large(limits.MAX_BYTES)


def _too_many() -> InputError:
    return _PastLimit(
        f"There are more files than the limit of {limits.MAX_SAMPLES:,}. Split them into parts."
    )


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


@contextmanager
def _rewound(file: IO[bytes], start: int) -> Iterator[IO[bytes]]:
    file.seek(start)
    yield file


class _Replay(io.RawIOBase):
    """A pipe that can go back, since all that is read of it is copied."""

    def __init__(self, source: IO[bytes], copy: IO[bytes]) -> None:
        self._source, self._copy = source, copy

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._copy.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if not (data := self._copy.read(len(buffer))):
            self._copy.write(data := self._source.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)
