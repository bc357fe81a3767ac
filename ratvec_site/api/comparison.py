"""The comparison of a job's samples, a family at a time."""

from typing import NamedTuple

import numpy as np

from classifier.output import comparison
from ratvec_site.jobs.table import Table
from ratvec_site.jobs.table.samples import BySample
from ratvec_site.refusals import Refusal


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


class Comparison:
    """`groups` has a letter for each sample: a, b, or - for neither."""

    def __init__(self, table: Table, groups: str = "") -> None:
        self.samples = BySample(table)
        present = self.samples.proteins > 0
        self._spread = comparison.spread(present)
        self._only_near = comparison.only_near_misses(present, self.samples.near_misses > 0)
        self._tests: dict[int, tuple[float, float]] = {}
        if not groups:
            self.families = np.argsort(-self.samples.proteins.sum(axis=1), kind="stable").tolist()
            return
        if len(groups) != len(self.samples.names) or set(groups) - {"-"} != {"a", "b"}:
            raise Refusal(
                f"groups: Give a, b or - for each of the {len(self.samples.names):,} samples, and use both "
                "a and b."
            )
        members = (np.flatnonzero([letter == group for letter in groups]) for group in "ab")
        self.families, p, q = (column.tolist() for column in comparison.differences(present, *members)[:3])
        self._tests = dict(zip(self.families, zip(p, q, strict=True), strict=True))

    def row(self, family: int) -> Compared:
        term = self.samples.families[family]
        return Compared(
            term.id,
            term.name or None,
            next((name for name, holds in self._spread.items() if holds[family]), "core"),
            bool(self._only_near[family]),
            self.samples.proteins[family].tolist(),
            self.samples.near_misses[family].tolist(),
            *self._tests.get(family, (None, None)),
        )
