"""What classification returns: a batch of compact arrays, read as predictions when asked."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from classifier.model import Model
from classifier.proteins import Record

FORMAT_VERSION = 1
DEFAULT_NEIGHBOURS = 5
MAX_NEIGHBOURS = 25

HIT = np.dtype(
    [
        *((name, "<i4") for name in ("record", "protein", "query_start", "query_end", "start", "end")),
        *((name, "<i4") for name in ("matches", "pairs", "first_block", "last_block")),
        *((name, "<f8") for name in ("bits", "evalue", "distance")),
    ]
)
"""An alignment with a reference protein. Ranges are half-open. A record's nearest neighbour comes first."""

CALL = np.dtype(
    [
        *((name, "<i4") for name in ("record", "family", "start", "end")),
        ("confidence", "<f8"),
        *((name, "?") for name in ("assigned", "exact")),
    ]
)
"""A family on a stretch of a record, best supported first. An unassigned record may have a best guess."""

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


class Neighbour(NamedTuple):
    """A labelled protein and the query's alignment with it. Coordinates are 1-based and inclusive."""

    id: str
    family: str  # All its families, joined by ";".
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
    record: Record
    neighbours: list[Neighbour]
    regions: list[Region]  # In order along the query.
    vector: np.ndarray


@dataclass(frozen=True)
class Results:
    """The outcome for a batch of records, one for each, in order.

    `arrays` has `hits` (HIT), their ungapped `blocks`, `calls` (CALL), `vectors`, and how many
    `neighbours` were asked for.
    """

    model: Model
    records: list[Record]
    arrays: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Prediction:
        index = range(len(self))[index]
        record, most = self.records[index], int(self.arrays["neighbours"])
        hits, calls = (
            self.arrays[name][slice(*self._starts[name][index : index + 2])] for name in self._starts
        )
        found = [self._neighbour(record, *hit) for hit in hits.tolist()]
        regions = []
        for _, number, start, end, confidence, assigned, exact in calls.tolist():
            family = self.model.families[number]
            own = [
                neighbour
                for neighbour in found
                if family.id in neighbour.family.split(";")
                and (neighbour.query_start <= end and neighbour.query_end > start)
            ]
            if assigned:
                regions.append(
                    Region(family.id, family.name or None, start + 1, end, confidence, not exact, own[:most])
                )
        regions.sort(key=lambda region: (region.start, region.end))
        row = self._row(record, calls.tolist(), hits[0].item() if found else None)
        return Prediction(row, record, found[:most], regions, self.vectors[index])

    def __iter__(self) -> Iterator[Prediction]:
        return map(self.__getitem__, range(len(self)))

    def rows(self) -> list[Row]:
        """The table alone, which is several times faster than reading whole predictions."""
        return self._rows

    @cached_property
    def _rows(self) -> list[Row]:
        starts, calls = self._starts["hits"], self.arrays["calls"].tolist()
        nearest = iter(self.arrays["hits"].take([a for a, b in pairwise(starts) if a < b]).tolist())
        return [
            self._row(record, calls[first:last], next(nearest) if first < last else None)
            for record, (first, last) in zip(self.records, pairwise(self._starts["calls"]), strict=True)
        ]

    @cached_property
    def vectors(self) -> np.ndarray:
        """The embeddings, a float32 row for each record; zero for a skipped one."""
        return self.arrays["vectors"] / np.float32(self.model.unit)

    def to_bytes(self) -> bytes:
        file, records = io.BytesIO(), np.frombuffer(json.dumps(self.records).encode(), np.uint8)
        np.savez(file, allow_pickle=False, version=FORMAT_VERSION, records=records, **self.arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, model: Model) -> "Results":
        arrays = dict(np.load(io.BytesIO(data)))
        del arrays["version"]
        return cls(model, [Record(*fields) for fields in json.loads(arrays.pop("records").tobytes())], arrays)

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        each = np.arange(len(self) + 1)
        return {
            name: np.searchsorted(self.arrays[name]["record"], each).tolist() for name in ("hits", "calls")
        }

    def _row(self, record: Record, calls: list[tuple], hit: tuple | None) -> Row:
        head = record.number, record.id, record.length
        if hit is None:
            status: Status = "skipped" if record.skipped else "unassigned"
            note = (
                record.note
                if record.skipped
                else _notes("No similar protein is in the reference.", record.note)
            )
            return Row(*head, status, None, None, None, None, None, None, None, None, None, note)
        _, protein, query_start, query_end, start, end, matches, pairs, _, _, _, evalue, distance = hit
        confidences: dict[int, float] = {}
        for _, family, _, _, confidence, _, _ in calls:
            confidences.setdefault(family, confidence)
        # A neighbour's family that the query does not have is no part of the answer.
        nearest = [family for family in self.model.family_numbers_of(protein) if family in confidences]
        families = self.model.families
        if calls[0][5]:
            ids = ";".join([families[family].id for family in confidences])
            names = [families[family].name for family in confidences]
            named = ";".join([name or "-" for name in names]) if any(names) else None
            status, note = "assigned", record.note
        else:
            status, ids, named = "unassigned", None, None
            note = _notes("The nearest family is not well enough supported.", record.note)
        return Row(
            *head,
            status,
            ids,
            named,
            min([confidences[family] for family in nearest]),
            ";".join([families[family].id for family in nearest]),
            self.model.protein_id(protein),
            *_shares(record, matches, query_end - query_start, end - start, pairs),
            _significant(evalue),
            distance,
            note or None,
        )

    def _neighbour(self, record: Record, _: int, protein: int, *hit: Any) -> Neighbour:
        query_start, query_end, start, end, matches, pairs, first, last, bits, evalue, distance = hit
        steps, row, column = [], query_start, start
        for next_row, next_column, length in self.arrays["blocks"][first:last][::-1].tolist():
            steps += [
                f"{gap}{kind}" for gap, kind in ((next_row - row, "I"), (next_column - column, "D")) if gap
            ]
            steps.append(f"{length}M")
            row, column = next_row + length, next_column + length
        families = self.model.families
        return Neighbour(
            self.model.protein_id(protein),
            ";".join([families[family].id for family in self.model.family_numbers_of(protein)]),
            *_shares(record, matches, query_end - query_start, end - start, pairs),
            _significant(evalue),
            distance,
            bits,
            query_start + 1,
            query_end,
            start + 1,
            end,
            query_end - query_start + end - start - pairs,
            pairs - matches,
            len(steps) - (last - first),
            "".join(steps),
            protein,
        )


def _shares(record: Record, matches: int, span: int, other_span: int, pairs: int) -> tuple[float, float]:
    """Identity and coverage, in percent."""
    return round(1000 * matches / max(span + other_span - pairs, 1)) / 10, round(
        1000 * span / record.length
    ) / 10


def _significant(evalue: float) -> float:
    return float(f"{evalue:.2e}")


def _notes(*notes: str) -> str:
    return " ".join(filter(None, notes))
