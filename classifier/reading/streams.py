"""From a file as it comes, compressed or archived, to blocks of whole lines."""

import errno
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any

import webencodings

from classifier.errors import InputError
from classifier.reading import decompressors, limits, wrong_formats

BLOCK = 1 << 16
_MAX_LAYERS = 4  # Enough for a zipped .gz that a browser compressed again.

# Word processors and web pages end lines in further ways; `cat` leaves byte-order marks inside a file.
_REPLACEMENTS = dict.fromkeys("\v\f\x85\u2028\u2029", "\n") | dict.fromkeys("\ufeff\u200b\u2060\xad\x1a", "")
_ENTRY_END = re.compile(r"\n//[ \t]*(?=\n)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")  # As `grep --color=always` leaves them.


def read_text(file: IO[bytes], max_bytes: int) -> Iterator[str]:
    """Yield the content in blocks that each end with a line feed."""
    text, _ = webencodings.iter_decode(expand(file, max_bytes), "utf-8")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    for block in chain(text, "\n"):
        block = newlines.decode(block)
        for old, new in _REPLACEMENTS.items():
            if old in block:
                block = block.replace(old, new)
        if ("\0" in block and block.count("\0") > 8) or ("\x1f" in block and "\x1f\ufffd\x08" in block):
            raise InputError(
                "The file holds binary data. It is damaged, or not text, or was joined from files "
                "of different compressions or encodings. Give plain text, compressed or not."
            )
        lines, end, rest = block.rpartition("\n")
        if end:
            lines = "".join([*unfinished, lines, end])
            yield _COLOUR.sub("", lines) if "\x1b" in lines else lines
            unfinished.clear()
        unfinished.append(rest)
        if sum(map(len, unfinished)) > limits.MAX_STRETCH:
            raise too_long_a_stretch("line")


class Terminated:
    """The entries of a flat file, each with the line of "//" that ends it."""

    def __init__(self, blocks: Iterable[str], longest: int) -> None:
        self._blocks, self._longest = blocks, longest
        self.rest = ""  # What follows the last, once all are read.

    def __iter__(self) -> Iterator[str]:
        unfinished: list[str] = []
        size = 0
        for block in self._blocks:
            start = 0
            for found in _ENTRY_END.finditer("\n" + block):
                yield "".join([*unfinished, block[start : found.end()]])
                unfinished, size, start = [], 0, found.end()
            unfinished.append(block[start:])
            if (size := size + len(block) - start) > self._longest:
                raise too_long_a_stretch("record")
        self.rest = "".join(unfinished)


def too_long_a_stretch(what: str) -> InputError:
    return InputError(
        f"The file has a {what} of more than {limits.MAX_STRETCH:,} characters, which no protein needs, "
        "nor a bacterium's chromosome. If it is a eukaryote's, give its proteins or coding sequences."
    )


def too_large(max_bytes: int) -> InputError:
    return InputError(f"The file expands past the limit of {max_bytes / 1e9:g} GB. Split it into parts.")


def expand(file: IO[bytes], max_bytes: int) -> Iterator[bytes]:
    """Yield the bytes that the file holds, under any compression."""
    with refusing_damage():
        yield from _unwrap(file, max_bytes, _MAX_LAYERS)


def decompressed(file: IO[bytes], max_bytes: int, layers: int = _MAX_LAYERS) -> io.BufferedReader:
    """Peel compressions, each told by its content and held to the limit. Read it while `refusing_damage`."""
    if layers < 0:
        raise InputError("The file is compressed many times over. Unpack it first.")
    stream: Any = io.BufferedReader(_Stream(iter(partial(file.read, BLOCK), b""), max_bytes), BLOCK)
    inner: Any = decompressors.opened(stream)
    return stream if inner is stream else decompressed(inner, max_bytes, layers - 1)


def is_archive(stream: io.BufferedReader) -> bool:
    head = stream.peek()
    return head.startswith(b"PK\3\4") or head[257:262] == b"ustar"


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except EOFError:
        raise InputError("The compressed file is cut short. Copy or download it again.") from None
    except Exception as error:  # Each decompressor has errors of its own.
        if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        if decompressors.wants_more_memory(error):
            raise InputError(
                f"The file was compressed with a window of more than {limits.MAX_WINDOW >> 20} MB, "
                "as by 'zstd --long=30'. Unpack it, or compress it with the usual settings."
            ) from None
        raise InputError("The compressed file is damaged or cut short. Copy or download it again.") from error


def _unwrap(file: IO[bytes], max_bytes: int, layers: int) -> Iterator[bytes]:
    """Peel compressions and one-file archives."""
    stream = decompressed(file, max_bytes, layers)
    if is_archive(stream):
        from classifier.reading import bundles  # Rare, and slow to import.

        for member in bundles.only_file(stream):
            yield from _unwrap(member, max_bytes, layers - 1)
    else:
        wrong_formats.refuse_binary(stream.peek())
        yield from iter(partial(stream.read, BLOCK), b"")


class _Stream(io.RawIOBase):
    """Chunks as a file with no name and no short reads, so that its kind shows even through a pipe."""

    def __init__(self, chunks: Iterator[bytes], max_bytes: int) -> None:
        self._chunks, self._max_bytes = chunks, max_bytes
        self._rest = memoryview(b"")
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = 0
        while size < len(buffer) and (chunk := self._rest or memoryview(next(self._chunks, b""))):
            taken, self._rest = chunk[: len(buffer) - size], chunk[len(buffer) - size :]
            buffer[size : size + len(taken)] = taken
            size += len(taken)
        self._size += size
        if self._size > self._max_bytes:
            raise too_large(self._max_bytes)
        return size
