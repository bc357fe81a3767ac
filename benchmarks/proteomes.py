"""Whole proteomes against Pfam's own labels, and the speed at full size.

python -m benchmarks.proteomes DATA WORK [PART ...]
"""

from functools import cached_property

import numpy as np

from benchmarks import datasets
from benchmarks.hmmer import PROFILES, PROTEOMES
from benchmarks.parts import PROGRAMS, USUAL, Parts, calibration_error, main, score
from benchmarks.programs import Call, Reference


class Benchmarks(Parts):
    @cached_property
    def _swissprot(self) -> Reference:
        entries = datasets.read(self._data / "pfam/reference.fasta.xz")
        return Reference(
            entries, self._work / "swissprot", ("--families", self._data / "pfam/Pfam-A.clans.tsv.gz")
        )

    def _judge(self, reference: Reference, names: tuple[str, ...]) -> None:
        """Calls of families that are newer than the labels do not count."""
        known = frozenset((self._data / "pfam/release-31.txt").read_text().split())
        for proteome in PROTEOMES:
            entries = datasets.read(self._data / f"pfam/{proteome}.fasta.xz")
            for name, calls in self._compare(reference, {proteome: entries}, names, scored=False).items():
                calls = {
                    id: Call(c.nearest & known, c.assigned & known, c.confidence) for id, c in calls.items()
                }
                error = f"  calibration {calibration_error(entries, calls):.4f}" if "ratvec" in name else ""
                print(f"      {name:26}{score(entries, calls)}{error}")

    def swissprot(self) -> None:
        self._judge(self._swissprot, USUAL)

    def with_library(self) -> None:
        """The starter's 3,183 profiles as well."""
        alone = self._swissprot
        self._judge(
            Reference(alone.entries, self._work / "with-library", (PROFILES, *alone.options)), ("ratvec",)
        )

    def sensitive(self) -> None:
        self._judge(self._swissprot, tuple(name for name in PROGRAMS if "sensitive" in name))

    def bulk(self) -> None:
        real = datasets.read(*(self._data / f"pfam/{proteome}.fasta.xz" for proteome in PROTEOMES))
        mixture = list(datasets.mixture((self._set("typical"), real), 50_000))
        self._compare(self._swissprot, {"50,000 proteins": mixture}, scored=False)
        self._compare(self._swissprot, {"one protein": mixture[:1]}, scored=False)

    def copies(self) -> None:
        """Builds of one family of near-identical members."""
        ancestor, random = self._set("typical")[0], np.random.default_rng(0)
        for count in (1000, 10_000, 100_000):
            mutants = (datasets.mutated(ancestor.sequence, 0.02, random) for _ in range(count))
            entries = [datasets.Entry(f"p{number}", "one", each) for number, each in enumerate(mutants)]
            Reference(entries, self._work / f"copies-{count}").model  # noqa: B018


if __name__ == "__main__":
    main(Benchmarks, __doc__)
