"""How a job's samples differ in their families, for the pages and the API alike."""

from functools import cached_property

import numpy as np

from classifier.output import comparison
from classifier.output.comparison import FALSE_DISCOVERY_RATE, Differences
from ratvec_site.jobs.table.reading import Table
from ratvec_site.jobs.table.samples import BySample

# Memory grows with them, clustering with their square, and an address holds a letter for each.
MAX_COMPARED = 3_000


class Comparison:
    """`letters` has a, b or - for each sample: its group, or neither. Any other text makes no groups."""

    def __init__(self, table: Table, letters: str) -> None:
        self.samples = BySample(table)
        self.present = self.samples.proteins > 0
        valid = len(letters) == len(self.samples.names) and set(letters) - {"-"} == {"a", "b"}
        self.letters = letters if valid else ""
        self.groups = {group: np.flatnonzero([each == group for each in self.letters]) for group in "ab"}

    @cached_property
    def near(self) -> np.ndarray:
        return (self.samples.near_misses > 0) & ~self.present

    @cached_property
    def differences(self) -> Differences:
        return comparison.differences(self.present, self.groups["a"], self.groups["b"])

    @cached_property
    def sets(self) -> dict[str, np.ndarray]:
        """Which families are in each. Every family is in one of core, shared and unique."""
        sets = comparison.spread(self.present)
        sets |= {"varying": ~sets["core"], "near": comparison.only_near_misses(self.present, self.near)}
        if self.letters:
            clear = self.differences.families[self.differences.q <= FALSE_DISCOVERY_RATE]
            sets["groups"] = np.isin(np.arange(len(self.present)), clear)
        return sets
