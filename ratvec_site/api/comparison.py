"""The comparison of a job's samples, a family at a time."""

from typing import NamedTuple

import numpy as np

from ratvec_site.jobs.table import Table
from ratvec_site.jobs.table.comparison import MAX_COMPARED, Comparison
from ratvec_site.refusals import Refusal, WrongState


class Compared(NamedTuple):
    """A family, with a count for each of `samples`. `p` and `q` are those of the test between two groups."""

    family: str
    family_name: str | None
    spread: str
    only_near_misses: bool
    proteins: list[int]
    near_misses: list[int]
    p: float | None
    q: float | None


class ComparisonRows(Comparison):
    """Largest family first, or with groups, the clearest difference first."""

    def __init__(self, table: Table, groups: str = "") -> None:
        if (count := len(table.facet("sample"))) > MAX_COMPARED:
            raise WrongState(f"Up to {MAX_COMPARED:,} samples are compared. For more, download the matrix.")
        super().__init__(table, groups)
        self._tests: dict[int, tuple[float, float]] = {}
        if not groups:
            self.families = np.argsort(-self.samples.proteins.sum(axis=1), kind="stable").tolist()
        elif self.letters:
            self.families, p, q = (column.tolist() for column in self.differences[:3])
            self._tests = dict(zip(self.families, zip(p, q, strict=True), strict=True))
        else:
            raise Refusal(f"groups: Give a, b or - for each of the {count:,} samples, and use both a and b.")

    def row(self, family: int) -> Compared:
        term = self.samples.families[family]
        return Compared(
            term.id,
            term.name or None,
            next(name for name in ("core", "shared", "unique") if self.sets[name][family]),
            bool(self.sets["near"][family]),
            self.samples.proteins[family].tolist(),
            self.samples.near_misses[family].tolist(),
            *self._tests.get(family, (None, None)),
        )
