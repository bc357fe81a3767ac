"""What classification returns: a batch of compact arrays, read as predictions when asked."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from classifier.core.npy import PARSING
from classifier.core.ragged import expand, offsets
from classifier.core.records import Record, pack_records, unpack_records
from classifier.core.references import Family
from classifier.errors import check_version
from classifier.model import Model
from classifier.model.atlas import unit_of
from classifier.output.predictions import Answer, Neighbour, Prediction, Region, Row, Status, joined

FORMAT_VERSION = 2
_PLACE = "sample", "contig", "start", "end", "strand"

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


@dataclass(frozen=True, eq=False)
class Results:
    """The outcome for a batch of records, one for each, in order."""

    model: Model
    records: list[Record]
    hits: np.ndarray  # HIT
    blocks: np.ndarray  # The hits' ungapped stretches.
    calls: np.ndarray  # CALL
    raw_vectors: np.ndarray  # In the model's own unit.
    neighbours: int  # How many were asked for.

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Prediction:
        index = range(len(self))[index]
        hits, calls = (table[table["record"] == index] for table in (self.hits, self.calls))
        hits["record"] = calls["record"] = 0
        own = slice(index, index + 1)
        alone = replace(
            self, records=self.records[own], hits=hits, calls=calls, raw_vectors=self.raw_vectors[own]
        )
        return next(iter(alone))

    def __iter__(self) -> Iterator[Prediction]:
        neighbours, most = self._neighbours(self.hits), self.neighbours
        for index, (first, last) in enumerate(pairwise(self._starts(self.hits))):
            found, (row, answer) = neighbours[first:last], self._lines[index]
            regions = self._regions(self._calls[index], found, most)
            yield Prediction(row, answer, self.records[index], found[:most], regions, self.vectors[index])

    def rows(self) -> list[Row]:
        """The table alone, which is several times faster than reading whole predictions."""
        return [row for row, _ in self._lines]

    def answers(self) -> list[Answer]:
        return [answer for _, answer in self._lines]

    @cached_property
    def vectors(self) -> np.ndarray:
        """The embeddings, a float32 row for each record; zero for a skipped one."""
        return self.raw_vectors / np.float32(unit_of(self.raw_vectors))

    def to_bytes(self) -> bytes:
        np.savez(
            file := io.BytesIO(),
            allow_pickle=False,
            version=FORMAT_VERSION,
            records=np.frombuffer(pack_records(self.records), np.uint8),
            hits=self.hits,
            blocks=self.blocks,
            calls=self.calls,
            vectors=self.raw_vectors,
            neighbours=self.neighbours,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, model: Model) -> "Results":
        """`model` is the very one that gave them."""
        with PARSING:
            stored = dict(np.load(io.BytesIO(data)))
        check_version("The job's result", int(stored["version"]), FORMAT_VERSION)
        arrays = (stored[name] for name in ("hits", "blocks", "calls", "vectors"))
        hits, blocks, calls, vectors = arrays
        records = unpack_records(stored["records"].tobytes())
        return cls(model, records, hits, blocks, calls, vectors, int(stored["neighbours"]))

    def _starts(self, table: np.ndarray) -> list[int]:
        return np.searchsorted(table["record"], np.arange(len(self) + 1)).tolist()

    @cached_property
    def _calls(self) -> list[list[tuple]]:
        calls = self.calls.tolist()
        return [calls[first:last] for first, last in pairwise(self._starts(self.calls))]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([record.length for record in self.records], np.int64)

    @cached_property
    def _lines(self) -> list[tuple[Row, Answer]]:
        nearest = self.hits.take([first for first, last in pairwise(self._starts(self.hits)) if first < last])
        summaries = zip(self._families(nearest["protein"]), *self._summaries(nearest), strict=True)
        return [
            self._line(record, calls, next(summaries) if calls else None)
            for record, calls in zip(self.records, self._calls, strict=True)
        ]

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
                    and family.id in neighbour.families
                ]
                regions.append(
                    Region(family.id, family.name or None, start + 1, end, confidence, not exact, own[:most])
                )
        return sorted(regions, key=attrgetter("start", "end"))

    def _line(self, record: Record, calls: list[tuple], summary: tuple | None) -> tuple[Row, Answer]:
        head = record.number, record.id, record.length
        place: dict[str, Any] = {name: getattr(record, name) or None for name in _PLACE}
        if summary is None:
            status: Status = "skipped" if record.skipped else "unassigned"
            note = (
                record.note
                if record.skipped
                else _notes("No similar protein is in the reference.", record.note)
            )
            return Row(*head, status, note=note, **place), Answer()
        theirs, neighbour, identity, coverage, evalue, distance = summary
        confidences: dict[Family, float] = {}
        for _, number, _, _, confidence, _, _ in calls:
            confidences.setdefault(self.model.families[number], confidence)
        # A neighbour's family that the query does not have is no part of the answer.
        known = {family.id: family for family in confidences}
        assigned = confidences if calls[0][5] else {}
        answer = Answer(
            tuple(assigned),
            tuple(assigned.values()),
            tuple(known[id] for id in theirs if id in known),
            () if assigned else tuple(confidences.items()),
            tuple(dict.fromkeys(family.clan for family in assigned if family.clan)),
        )
        names = [family.name for family in answer.families]
        weak = "" if answer.families else "The nearest family is not well enough supported."
        row = Row(
            *head,
            "assigned" if answer.families else "unassigned",
            joined(family.id for family in answer.families),
            joined(name or "-" for name in names) if any(names) else None,
            min(confidences[family] for family in answer.nearest),
            joined(family.id for family in answer.nearest),
            neighbour,
            identity,
            coverage,
            evalue,
            distance,
            _notes(weak, record.note) or None,
            joined(map(str, answer.confidences)),
            joined(answer.clans),
            **place,
        )
        return row, answer

    def _summaries(self, hits: np.ndarray) -> list[list]:
        """A column each of the hits' ids, identities, coverages, E-values and distances."""
        span = hits["query_end"] - hits["query_start"]
        return [
            self.model.proteins.ids.texts(hits["protein"]),
            _percent(hits["matches"], _columns(hits)),
            _percent(span, self._lengths[hits["record"]]),
            [float(f"{evalue:.2e}") for evalue in hits["evalue"].tolist()],
            hits["distance"].tolist(),
        ]

    def _neighbours(self, hits: np.ndarray) -> list[Neighbour]:
        ids, *figures = self._summaries(hits)
        families = self._families(hits["protein"])
        cigars, gaps = _cigars(hits, self.blocks)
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

    def _families(self, proteins: np.ndarray) -> list[tuple[str, ...]]:
        """Each protein's, in the order of its labels."""
        owner, domain = self.model.proteins.domains_of(proteins)
        ids = [
            self.model.families[number].id
            for number in self.model.proteins.domains["family"][domain].tolist()
        ]
        cuts = np.searchsorted(owner, np.arange(len(proteins) + 1)).tolist()
        return [tuple(dict.fromkeys(ids[first:last])) for first, last in pairwise(cuts)]


def _columns(hits: np.ndarray) -> np.ndarray:
    return hits["query_end"] - hits["query_start"] + hits["end"] - hits["start"] - hits["pairs"]


def _percent(parts: np.ndarray, wholes: np.ndarray) -> list[float]:
    return (np.round(1000.0 * parts / np.maximum(wholes, 1)) / 10).tolist()


def _cigars(hits: np.ndarray, blocks: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Each hit's CIGAR string, and how many gaps it opens. Its blocks are stored last first."""
    counts = hits["last_block"] - hits["first_block"]
    (owner, place), bounds = expand(np.zeros_like(counts), counts), offsets(counts)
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
