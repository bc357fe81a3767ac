"""Embeddings as a NumPy archive, written without ever holding them all."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from classifier.model import Model
from classifier.output.results import Results
from classifier.output.writers import Run, Writer
from classifier.output.writers.zipping import Outlet

_IDS_AT_ONCE = 2000
_BYTES_AT_ONCE = 1 << 20

_Array = tuple[str, str, tuple[int, ...], Iterable[bytes]]  # Its name, type, shape and bytes.


class Npz(Writer):
    """An array's header states its shape, so the rows wait in temporary files until all are counted."""

    def __init__(self, model: Model, run: Run) -> None:
        super().__init__(model, run)
        self._vectors = tempfile.TemporaryFile()  # noqa: SIM115
        self._ids = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        self._count, self._dimensions, self._width = 0, 0, 1

    def add(self, results: Results) -> bytes:
        rows = np.ascontiguousarray(results.vectors, "<f4")
        names = [record.id for record in results.records]
        self._count, self._dimensions = self._count + len(rows), rows.shape[1]
        self._width = max([self._width, *map(len, names)])
        self._vectors.write(rows.tobytes())
        self._ids.writelines(f"{name}\n" for name in names)
        return b""

    def finish(self) -> Iterable[bytes]:
        self._vectors.seek(0)
        self._ids.seek(0)
        text = f"<U{self._width}"
        groups = iter(lambda: [line[:-1] for line in islice(self._ids, _IDS_AT_ONCE)], [])
        vectors = iter(partial(self._vectors.read, _BYTES_AT_ONCE), b"")
        return _zipped(
            ("ids", text, (self._count,), (np.array(group, text).tobytes() for group in groups)),
            ("embeddings", "<f4", (self._count, self._dimensions), vectors),
            _text("model", self.model_name),
            _text("program", self.program),
        )

    def close(self) -> None:
        self._vectors.close()
        self._ids.close()


def _text(name: str, text: str) -> _Array:
    return name, f"<U{len(text)}", (), [text.encode("utf-32-le")]


def _zipped(*arrays: _Array) -> Iterator[bytes]:
    outlet = Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for name, dtype, shape, chunks in arrays:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for chunk in chunks:
                    member.write(chunk)
                    yield outlet.drain()
    yield outlet.drain()
