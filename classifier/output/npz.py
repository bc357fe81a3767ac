"""Embeddings as a NumPy archive, written without ever holding them all."""

import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from classifier.output.results import Results

_IDS_AT_ONCE = 2000
_BYTES_AT_ONCE = 1 << 20


def write_embeddings(batches: Iterable[Results]) -> Iterator[bytes]:
    """An array's header states its shape, so the rows wait in temporary files until all are counted."""
    count, dimensions, width = 0, 0, 1
    with tempfile.TemporaryFile() as vectors, tempfile.TemporaryFile("w+", encoding="utf-8") as ids:
        for results in batches:
            rows = np.ascontiguousarray(results.vectors, "<f4")
            names = [record.id for record in results.records]
            count, dimensions, width = count + len(rows), rows.shape[1], max([width, *map(len, names)])
            vectors.write(rows.tobytes())
            ids.writelines(f"{name}\n" for name in names)
        vectors.seek(0)
        ids.seek(0)
        groups = iter(lambda: [line[:-1] for line in islice(ids, _IDS_AT_ONCE)], [])
        yield from _zipped(
            ("ids", f"<U{width}", (count,), (np.array(group, f"<U{width}").tobytes() for group in groups)),
            ("embeddings", "<f4", (count, dimensions), iter(partial(vectors.read, _BYTES_AT_ONCE), b"")),
        )


def _zipped(*arrays: tuple[str, str, tuple[int, ...], Iterable[bytes]]) -> Iterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for name, dtype, shape, chunks in arrays:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for chunk in chunks:
                    member.write(chunk)
                    yield outlet.drain()
    yield outlet.drain()


class _Outlet(io.BytesIO):
    """A file that cannot tell or seek, so `zipfile` writes strictly forwards."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
