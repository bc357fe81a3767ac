"""What users get to know about a record."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from classifier.core.records import Record
from classifier.core.references import Family

if TYPE_CHECKING:  # The command line's help must not wait for NumPy.
    import numpy as np

Status = Literal["assigned", "unassigned", "skipped"]


class Row(NamedTuple):
    """One line of the result table. None is an empty cell; numbers are already rounded."""

    record: int
    id: str
    length: int
    status: Status
    family: str | None
    family_name: str | None
    confidence: float | None
    nearest_family: str | None
    neighbour: str | None
    identity: float | None
    coverage: float | None
    evalue: float | None
    distance: float | None
    note: str | None


class Answer(NamedTuple):
    """The families of a row, before they are joined."""

    families: tuple[Family, ...] = ()  # Those assigned, the best supported first.
    nearest: tuple[Family, ...] = ()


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

    @property
    def family(self) -> str:
        """As the tables write them."""
        return joined(self.families) or ""


class Region(NamedTuple):
    """A supported family and where it lies on the query."""

    family: str
    family_name: str | None
    start: int
    end: int
    confidence: float
    approximate: bool  # The reference gave no coordinates.
    neighbours: list[Neighbour]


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


NEIGHBOUR_KEYS = (
    *("id", "family", "identity", "coverage", "evalue", "distance", "bits"),
    *("query_start", "query_end", "start", "end", "cigar"),
)
"""What JSON Lines and the API show of a neighbour."""
