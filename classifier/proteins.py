"""Proteins as the readers hand them over: queries, and labelled references."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_RECORD_COST = 50  # In residues, so that a batch of tiny or skipped records stays small too.


class Record(NamedTuple):
    """One entry of a query file."""

    number: int  # Position in the input, from 1.
    id: str
    description: str  # The rest of the header.
    sequence: str  # Letters A to Z; empty when the record is skipped.
    length: int  # Residues, also of a skipped record.
    note: str = ""  # Why it is skipped, or what was tidied in it.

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


class Label(NamedTuple):
    """A family of a reference protein. Coordinates are 1-based and inclusive, or both 0 if unknown."""

    family: str
    start: int = 0
    end: int = 0


class Protein(NamedTuple):
    """A reference protein, with at least one label. A repeated domain has a label for each copy."""

    id: str
    sequence: str
    labels: tuple[Label, ...]

    @property
    def families(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label.family for label in self.labels))


class Family(NamedTuple):
    id: str
    name: str = ""
    description: str = ""
    clan: str = ""


@dataclass
class Reference:
    """What a model is built from."""

    proteins: list[Protein]
    families: dict[str, Family] = field(default_factory=dict)  # Only those with a name or a clan.
    report: list[str] = field(default_factory=list)  # Duplicates, conflicts and what was left out.
