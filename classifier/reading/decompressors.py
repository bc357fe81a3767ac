"""Decompressors whose memory is bounded: a file of a few bytes can ask for a window of gigabytes."""

import io
import lzma
import sys
from typing import IO, Any

from xopen import xopen

from classifier.reading import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_XZ = b"\xfd7zXZ\0"
_ZSTD = b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"  # The second is the frame that pzstd begins with.
_XZ_OVERHEAD = 1 << 20
_READ_AT_ONCE = 1 << 16


def opened(stream: io.BufferedReader) -> IO[bytes]:
    """What the stream holds under one compression, or the stream itself if it has none."""
    head = stream.peek()
    if head.startswith(_ZSTD):
        options: Any = {zstd.DecompressionParameter.window_log_max: limits.MAX_WINDOW.bit_length() - 1}
        return zstd.ZstdFile(stream, options=options)  # type: ignore[return-value]
    if head.startswith(_XZ):
        return io.BufferedReader(_Xz(stream))
    return xopen(stream, "rb", threads=0)


def wants_more_memory(error: Exception) -> bool:
    """Neither library has a class or a code for this."""
    return isinstance(error, zstd.ZstdError | lzma.LZMAError) and "memory" in str(error).lower()


class _Xz(io.RawIOBase):
    """`lzma.open` takes no limit."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source
        self._begin_stream()

    def _begin_stream(self) -> None:
        self._decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ, limits.MAX_WINDOW + _XZ_OVERHEAD)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            data = b""
            if self._decompressor.eof:  # Another stream may follow, after padding.
                data = self._decompressor.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._source.read(_READ_AT_ONCE)):
                        return 0
                self._begin_stream()
            elif self._decompressor.needs_input and not (data := self._source.read(_READ_AT_ONCE)):
                raise EOFError
            text = self._decompressor.decompress(data, len(buffer))
        buffer[: len(text)] = text
        return len(text)
