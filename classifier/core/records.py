"""Queries as the readers hand them over."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifier.core import columns

_RECORD_COST = 50  # In residues, so that a batch of tiny or skipped records stays small too.
_FORMAT_1_COLUMNS = "number", "id", "description", "sequence", "length", "note"


class Record(NamedTuple):
    """One entry of a query file."""

    number: int  # Position in the input, from 1.
    id: str
    description: str  # The rest of the header.
    sequence: str  # Letters A to Z; empty when the record is skipped.
    length: int  # Residues, also of a skipped record.
    note: str = ""  # Why it is skipped, or what was tidied in it.
    sample: str = ""  # The input that it came from.
    contig: str = ""  # Where its gene lies, if that is known: 1-based and inclusive, on strand + or -.
    start: int = 0
    end: int = 0
    strand: str = ""

    @property
    def skipped(self) -> bool:
        return not self.sequence


def batches(records: Iterable[Record], residues: int) -> Iterator[list[Record]]:
    """Runs of records with about this many residues, since work and memory follow residues."""
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.sequence) + _RECORD_COST + (len(record.id) + len(record.description)) // 8
        if size >= residues:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def pack_records(records: list[Record]) -> bytes:
    return columns.pack(Record, records)


def unpack_records(data: bytes) -> list[Record]:
    return columns.unpack(Record, data, _FORMAT_1_COLUMNS)
