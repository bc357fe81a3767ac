"""Queries as the readers hand them over."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifier.core import columns

PSEUDOGENE = "a pseudogene, which makes no protein"  # How the note of one begins.
_RECORD_COST = 100  # In residues, so that a batch of tiny or skipped records stays small too.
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
    parts: str = ""  # Of a joined gene: "start..end" for each, in the order of reading, joined by commas.
    phase: int = 0  # Bases before its first whole codon.
    partial: str = ""  # Which of its ends are missing: "5'", "3'" or "5'3'".
    circle: int = 0  # The contig's length if the gene crosses the origin, past which its coordinates run on.
    source: str = ""  # Where the gene came from, such as "Pyrodigal" or "GenBank". Empty for a protein.
    code: int = 0  # The genetic code that it was translated with.
    product: str = ""  # What an annotated genome says that it makes.

    @property
    def skipped(self) -> bool:
        return not self.sequence

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Its gene's parts, in the order of reading."""
        parts = (part.split("..") for part in self.parts.split(","))
        return [(int(start), int(end)) for start, end in parts] if self.parts else [(self.start, self.end)]


def renumbered(records: Iterable[Record], first: int) -> Iterator[Record]:
    return (Record._make((number, *record[1:])) for number, record in enumerate(records, first))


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
