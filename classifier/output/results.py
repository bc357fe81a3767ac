"""What classification returns: a batch of compact arrays, read as predictions when asked."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from classifier.core.npy import PARSING
from classifier.core.records import Record, pack_records, unpack_records
from classifier.errors import check_version
from classifier.model import Model
from classifier.model.atlas import unit_of
from classifier.output.answers import Answers
from classifier.output.evidence import Evidence
from classifier.output.findings import Findings, from_format_1
from classifier.output.predictions import Answer, Prediction, Region, Row, made
from classifier.output.rows import Table, tabulate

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
        return next(iter(self.only(index)))

    def __iter__(self) -> Iterator[Prediction]:
        evidence = self.evidence()
        neighbours = evidence.hits.neighbours()
        regions = made(Region, evidence.region_columns(neighbours, evidence.profile_hits.profile_matches()))
        columns = self.rows(), self.answers(), self.records, evidence.listed(neighbours)
        return iter(made(Prediction, (*columns, evidence.by_record(regions), self.vectors)))

    def only(self, index: int) -> "Results":
        index = range(len(self))[index]
        return replace(self, records=[self.records[index]], findings=self.findings.of_record(index))

    def table(self) -> Table:
        """By column, which is several times faster than rows, and they than whole predictions."""
        return self._tabulated[0]

    def rows(self) -> list[Row]:
        return self._rows

    def answers(self) -> list[Answer]:
        return self._answers

    def evidence(self) -> Evidence:
        return Evidence(self.model, self.findings, self._lengths, self.neighbours)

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
    def _tabulated(self) -> tuple[Table, Answers]:
        return tabulate(self.model, self.records, self.findings, self._lengths)

    @cached_property
    def _rows(self) -> list[Row]:
        return made(Row, self.table().values())

    @cached_property
    def _answers(self) -> list[Answer]:
        return self._tabulated[1].of_each_record()
