"""What classification returns: a batch of compact arrays, read as predictions when asked."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from operator import attrgetter

import numpy as np

from classifier.model import Model
from classifier.npy import PARSING
from classifier.predictions import Neighbour, Prediction, Region, Row, Status
from classifier.proteins import Record

FORMAT_VERSION = 1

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
        return next(self._predictions(index, index + 1))

    def __iter__(self) -> Iterator[Prediction]:
        return self._predictions(0, len(self))

    def rows(self) -> list[Row]:
        """The table alone, which is several times faster than reading whole predictions."""
        return self._rows

    @cached_property
    def _rows(self) -> list[Row]:
        starts = self._starts["hits"]
        nearest = self.arrays["hits"].take([a for a, b in pairwise(starts) if a < b])
        summaries = zip(nearest["protein"].tolist(), *self._summaries(nearest), strict=True)
        return [
            self._row(record, calls, next(summaries) if calls else None)
            for record, calls in zip(self.records, self._calls, strict=True)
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
        with PARSING:
            arrays = dict(np.load(io.BytesIO(data)))
        del arrays["version"]
        return cls(model, [Record(*fields) for fields in json.loads(arrays.pop("records").tobytes())], arrays)

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        each = np.arange(len(self) + 1)
        return {
            name: np.searchsorted(self.arrays[name]["record"], each).tolist() for name in ("hits", "calls")
        }

    @cached_property
    def _calls(self) -> list[list[tuple]]:
        calls = self.arrays["calls"].tolist()
        return [calls[first:last] for first, last in pairwise(self._starts["calls"])]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([record.length for record in self.records], np.int64)

    def _predictions(self, first: int, last: int) -> Iterator[Prediction]:
        starts, most = self._starts["hits"], int(self.arrays["neighbours"])
        neighbours = iter(self._neighbours(self.arrays["hits"][starts[first] : starts[last]]))
        for index in range(first, last):
            found = list(islice(neighbours, starts[index + 1] - starts[index]))
            regions = self._regions(self._calls[index], found, most)
            yield Prediction(
                self._rows[index], self.records[index], found[:most], regions, self.vectors[index]
            )

    def _regions(self, calls: list[tuple], found: list[Neighbour], most: int) -> list[Region]:
        regions = []
        for _, number, start, end, confidence, assigned, exact in calls:
            if assigned:
                family = self.model.families[number]
                own = [
                    neighbour
                    for neighbour in found
                    if neighbour.query_start <= end
                    and neighbour.query_end > start
                    and family.id in neighbour.family.split(";")
                ]
                regions.append(
                    Region(family.id, family.name or None, start + 1, end, confidence, not exact, own[:most])
                )
        return sorted(regions, key=attrgetter("start", "end"))

    def _row(self, record: Record, calls: list[tuple], summary: tuple | None) -> Row:
        head = record.number, record.id, record.length
        if summary is None:
            status: Status = "skipped" if record.skipped else "unassigned"
            note = (
                record.note
                if record.skipped
                else _notes("No similar protein is in the reference.", record.note)
            )
            return Row(*head, status, None, None, None, None, None, None, None, None, None, note)
        protein, neighbour, identity, coverage, evalue, distance = summary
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
            neighbour,
            identity,
            coverage,
            evalue,
            distance,
            note or None,
        )

    def _summaries(self, hits: np.ndarray) -> list[list]:
        """A column each of the hits' ids, identities, coverages, E-values and distances."""
        span = hits["query_end"] - hits["query_start"]
        return [
            list(map(self.model.protein_id, hits["protein"].tolist())),
            _percent(hits["matches"], _columns(hits)),
            _percent(span, self._lengths[hits["record"]]),
            [float(f"{evalue:.2e}") for evalue in hits["evalue"].tolist()],
            hits["distance"].tolist(),
        ]

    def _neighbours(self, hits: np.ndarray) -> list[Neighbour]:
        ids, *figures = self._summaries(hits)
        families = self._labels(hits["protein"])
        cigars, gaps = _cigars(hits, self.arrays["blocks"])
        numbers = (
            hits["bits"],
            hits["query_start"] + 1,
            hits["query_end"],
            hits["start"] + 1,
            hits["end"],
            _columns(hits),
            hits["pairs"] - hits["matches"],
            gaps,
        )
        columns = (
            ids,
            families,
            *figures,
            *(each.tolist() for each in numbers),
            cigars,
            hits["protein"].tolist(),
        )
        return list(map(Neighbour._make, zip(*columns, strict=True)))

    def _labels(self, proteins: np.ndarray) -> list[str]:
        """Each protein's families, joined."""
        families, numbers_of = self.model.families, self.model.family_numbers_of
        return [";".join([families[number].id for number in numbers_of(each)]) for each in proteins.tolist()]


def _columns(hits: np.ndarray) -> np.ndarray:
    return hits["query_end"] - hits["query_start"] + hits["end"] - hits["start"] - hits["pairs"]


def _percent(parts: np.ndarray, wholes: np.ndarray) -> list[float]:
    return (np.round(1000.0 * parts / np.maximum(wholes, 1)) / 10).tolist()


def _cigars(hits: np.ndarray, blocks: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Each hit's CIGAR string, and how many gaps it opens. Its blocks are stored last first."""
    counts = hits["last_block"] - hits["first_block"]
    owner, bounds = np.repeat(np.arange(len(hits)), counts), np.append(0, counts.cumsum())
    place = np.arange(len(owner)) - bounds[owner]
    own = blocks[hits["last_block"][owner] - 1 - place]
    # The insertion and the deletion before each block, and then its pairs.
    steps = own.copy()
    steps[1:, :2] -= own[:-1, :2] + own[:-1, 2:]
    steps[place == 0, :2] = 0
    block, kind = np.nonzero(steps)
    distinct, which = np.unique(3 * steps[block, kind] + kind, return_inverse=True)
    words = np.array([f"{step // 3}{'IDM'[step % 3]}" for step in distinct.tolist()], object)[which].tolist()
    cuts = np.searchsorted(block, bounds)
    return ["".join(words[a:b]) for a, b in pairwise(cuts.tolist())], np.diff(cuts) - counts


def _notes(*notes: str) -> str:
    return " ".join(filter(None, notes))
