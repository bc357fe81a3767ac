"""A sample's records, kept until all of it has proved sound."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Self

from classifier.core.records import Record, batches, pack_records, renumbered, unpack_records
from classifier.reading import limits
from classifier.reading.fasta import too_many
from classifier.reading.wrong_formats import EmptyInput

_BATCH_RESIDUES = 1_000_000
_KEPT_BATCHES = 10  # The rest of a larger sample waits on disk.


class Reading:
    """A sample that was read to its end, so that no refusal can come after its first record."""

    def __init__(
        self, records: Iterable[Record], describe: Callable[[int], str], scratch: Path | None
    ) -> None:
        self.count = 0
        self._kept: list[list[Record]] = []
        self._sizes: list[int] = []
        self._spool: IO[bytes] = io.BytesIO()
        try:
            for batch in batches(records, _BATCH_RESIDUES):
                self._keep(batch, scratch)
            self.taken = describe(self.count)  # What the file was taken for; a second sentence is a doubt.
            if not self.count:
                raise EmptyInput(f"The file gives no protein: {self.taken}")
        except BaseException:
            self._spool.close()
            raise

    def _keep(self, batch: list[Record], scratch: Path | None) -> None:
        self.count += len(batch)
        if self.count > limits.MAX_RECORDS:
            raise too_many(limits.MAX_RECORDS)
        if len(self._kept) < _KEPT_BATCHES:
            return self._kept.append(batch)
        if not self._sizes:
            self._spool = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._sizes.append(self._spool.write(pack_records(batch)))

    def records(self, first: int = 1) -> Iterator[Record]:
        """They can be read once."""
        return self._records() if first == 1 else renumbered(self._records(), first)

    def _records(self) -> Iterator[Record]:
        while self._kept:
            yield from self._kept.pop(0)
        self._spool.seek(0)
        for size in self._sizes:
            yield from unpack_records(self._spool.read(size))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()
