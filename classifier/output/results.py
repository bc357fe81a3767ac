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
from classifier.core.records import Record, pack_records, unpack_records
from classifier.errors import check_version
from classifier.model import Model
from classifier.model.atlas import unit_of
from classifier.output import hits
from classifier.output.findings import Findings, from_format_1
from classifier.output.predictions import Answer, Prediction, ProfileMatch, Region, Row
from classifier.output.rows import tabulate

FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class Results:
    """The outcome for a batch of records, one for each, in order."""

    model: Model
    records: list[Record]
    findings: Findings
    neighbours: int  # How many were asked for.

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Prediction:
        index = range(len(self))[index]
        return next(
            iter(replace(self, records=[self.records[index]], findings=self.findings.of_record(index)))
        )

    def __iter__(self) -> Iterator[Prediction]:
        found, most = self.findings, self.neighbours
        neighbours = hits.neighbours(self.model, found.hits, found.blocks, self._lengths)
        listed = np.flatnonzero(found.hits["listed"])
        of_record = _grouped(
            [neighbours[hit] for hit in listed.tolist()], found.hits["record"][listed], len(self)
        )
        backing = [neighbours[hit] for hit in found.backing["hit"].tolist()]
        regions = self._regions(_grouped(backing, found.backing["call"], len(found.calls)))
        for row, answer, record, own, places, vector in zip(
            *self._table, self.records, of_record, regions, self.vectors, strict=True
        ):
            yield Prediction(
                row, answer, record, own[:most], sorted(places, key=attrgetter("start", "end")), vector
            )

    def rows(self) -> list[Row]:
        """The table alone, which is several times faster than reading whole predictions."""
        return self._table[0]

    def answers(self) -> list[Answer]:
        return self._table[1]

    @cached_property
    def vectors(self) -> np.ndarray:
        """The embeddings, a float32 row for each record; zero for one that resembles nothing."""
        return self.findings.vectors / np.float32(unit_of(self.findings.vectors))

    def to_bytes(self) -> bytes:
        file, records = io.BytesIO(), np.frombuffer(pack_records(self.records), np.uint8)
        arrays: dict[str, Any] = self.findings._asdict() | {"records": records, "neighbours": self.neighbours}
        np.savez(file, allow_pickle=False, version=FORMAT_VERSION, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, model: Model) -> "Results":
        """`model` is the very one that gave them."""
        with PARSING:
            stored = dict(np.load(io.BytesIO(data)))
        check_version("The job's result", int(stored["version"]), FORMAT_VERSION)
        if stored["version"] == 1:
            findings = from_format_1(stored, model.proteins)
        else:
            findings = Findings(*map(stored.__getitem__, Findings._fields))
        return cls(model, unpack_records(stored["records"].tobytes()), findings, int(stored["neighbours"]))

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([record.length for record in self.records], np.int64)

    @cached_property
    def _table(self) -> tuple[list[Row], list[Answer]]:
        return tabulate(self.model, self.records, self.findings, self._lengths)

    def _regions(self, backing: list[list]) -> list[list[Region]]:
        """Each record's. `backing` has each call's neighbours."""
        calls, profiles = self.findings.calls, self._profile_matches()
        assigned = np.flatnonzero(calls["assigned"])
        regions = []
        for call, (_, number, start, end, confidence, _, exact, _) in zip(
            assigned.tolist(), calls[assigned].tolist(), strict=True
        ):
            family, own = self.model.families[number], backing[call][: self.neighbours]
            regions.append(
                Region(
                    family.id,
                    family.name or None,
                    start + 1,
                    end,
                    confidence,
                    not exact,
                    own,
                    profiles.get(call),
                )
            )
        return _grouped(regions, calls["record"][assigned], len(self))

    def _profile_matches(self) -> dict[int, ProfileMatch]:
        """By call."""
        backing = self.findings.profile_backing
        found = self.findings.profile_hits[backing["hit"]]
        columns = (
            list(map(self.model.consensus, found["target"].tolist())),
            found["bits"].tolist(),
            hits.evalues(found),
            *(each.tolist() for each in hits.ranges(found)),
            hits.cigars(found, self.findings.blocks)[0],
        )
        return dict(
            zip(backing["call"].tolist(), map(ProfileMatch._make, zip(*columns, strict=True)), strict=True)
        )


def _grouped(items: list, owners: np.ndarray, count: int) -> list[list]:
    """`owners` are sorted."""
    return [
        items[first:last] for first, last in pairwise(np.searchsorted(owners, np.arange(count + 1)).tolist())
    ]
