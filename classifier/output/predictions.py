"""What users get to know about a record."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from classifier.core.records import Record
from classifier.core.references import Family

if TYPE_CHECKING:  # The command line's help must not wait for NumPy.
    import numpy as np

Status = Literal["assigned", "unassigned", "skipped"]
Item = TypeVar("Item", bound=tuple)


class Row(NamedTuple):
    """One line of the result table. None is an empty cell; numbers are already rounded."""

    record: int
    id: str
    length: int
    status: Status
    family: str | None = None
    family_name: str | None = None
    confidence: float | None = None
    nearest_family: str | None = None
    neighbour: str | None = None
    identity: float | None = None
    coverage: float | None = None
    evalue: float | None = None
    distance: float | None = None
    note: str | None = None
    family_confidence: str | None = None
    clan: str | None = None
    product: str | None = None
    go: str | None = None
    ec: str | None = None
    interpro: str | None = None
    sample: str | None = None
    contig: str | None = None
    start: int | None = None
    end: int | None = None
    strand: str | None = None


class Answer(NamedTuple):
    """The families of a row, before they are joined."""

    families: tuple[Family, ...] = ()  # Those assigned, the best supported first.
    confidences: tuple[float, ...] = ()  # One for each of those.
    nearest: tuple[Family, ...] = ()
    # Weighed but not assigned, the likeliest first: near misses, and the sisters under an assigned parent.
    contenders: tuple[tuple[Family, float], ...] = ()
    clans: tuple[str, ...] = ()  # Those that are certain.


class Neighbour(NamedTuple):
    """A labelled protein and the query's alignment with it. Coordinates are 1-based and inclusive."""

    id: str
    families: tuple[str, ...]
    identity: float
    coverage: float
    evalue: float
    distance: float
    bits: float
    query_start: int
    query_end: int
    start: int
    end: int
    columns: int
    mismatches: int
    gaps: int  # Openings.
    cigar: str  # M: a pair of residues; I: only the query has one; D: only the neighbour.
    number: int  # For `Model.protein`.
    by_profile: bool = False  # Aligned and scored through the profile of its close relatives.

    @property
    def family(self) -> str:
        """As the tables write them."""
        return joined(self.families) or ""


class ProfileMatch(NamedTuple):
    """The query's alignment with a library's profile. Coordinates and `cigar` are as for a neighbour."""

    consensus: str  # The likeliest residue of each of the profile's columns.
    bits: float
    evalue: float
    query_start: int
    query_end: int
    start: int
    end: int
    cigar: str


class Region(NamedTuple):
    """A supported family and where it lies on the query."""

    family: str
    family_name: str | None
    start: int
    end: int
    confidence: float
    approximate: bool  # The reference gave no coordinates.
    neighbours: list[Neighbour]
    profile: ProfileMatch | None = None


class Prediction(NamedTuple):
    """Everything known about one record."""

    row: Row
    answer: Answer
    record: Record
    neighbours: list[Neighbour]
    regions: list[Region]  # In order along the query.
    vector: np.ndarray


def joined(parts: Iterable[str]) -> str | None:
    """Several values in one cell."""
    return ";".join(parts) or None


def made(kind: type[Item], columns: Iterable[Iterable]) -> list[Item]:
    """Named tuples from their columns, at a third of the cost of calling their class."""
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


NEIGHBOUR_KEYS = (
    *("id", "family", "identity", "coverage", "evalue", "distance", "bits"),
    *("query_start", "query_end", "start", "end", "cigar"),
)
"""What JSON Lines and the API show of a neighbour."""
