"""Accuracy, time and memory of RatVec beside DIAMOND and MMseqs2.

    python -m benchmarks.engine DATA WORK [PART ...]

Models and databases are built once and kept in WORK. Times are of whole processes on two threads.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np
from xopen import xopen

from benchmarks import datasets, programs
from benchmarks.parts import PROGRAMS, USUAL, Parts, calibration_error, main
from benchmarks.programs import Call, Reference


class Benchmarks(Parts):
    @cached_property
    def _main(self) -> Reference:
        return Reference(self._set("reference"), self._work / "main")

    def accuracy(self) -> None:
        typical, hard = self._set("typical"), {name: self._set(name) for name in ("remote", "unknown")}
        calls = self._compare(self._main, {"typical": typical})["ratvec"]
        calls |= self._compare(self._main, hard, tuple(name for name in PROGRAMS if name != "diamond"))[
            "ratvec"
        ]
        both = hard["remote"] + hard["unknown"]
        print(
            f"  calibration error: {calibration_error(typical + both, calls):.4f} on all three sets,", end=" "
        )
        print(f"{calibration_error(both, calls):.4f} on these two")

    def proteome(self) -> None:
        proteins = datasets.read(self._data / "proteomes/flavobacterium.fasta.gz")
        self._compare(self._main, {"Flavobacterium": proteins}, scored=False)
        self._compare(self._main, {"one protein": proteins[:1]}, scored=False)
        longest = max(self._main.entries, key=lambda entry: len(entry.sequence))
        giant = longest._replace(sequence=datasets.mutated(longest.sequence, 0.1, np.random.default_rng(0)))
        self._compare(self._main, {f"{len(giant.sequence):,} residues": [giant]}, ("ratvec",))

    def large(self, count: int = 100_000, names: tuple[str, ...] = USUAL) -> None:
        proteins = datasets.read(datasets.write_mixture(self._data, count, self._work / "mixture.fasta"))
        self._compare(self._main, {f"{count:,} proteins": proteins}, names, scored=False)

    def memory(self) -> None:
        for count in (10_000, 1_000_000):
            self.large(count, ("ratvec",))

    def decoys(self) -> None:
        decoys = datasets.decoys(self._set("typical")[:5000])
        self._compare(self._main, {"shuffled": decoys[:5000], "simple": decoys[5000:]})

    def strangers(self) -> None:
        """Typical proteins of 100 families that are left out of the reference. One draw says little."""
        typical, assigned = self._set("typical"), defaultdict(list)
        families = sorted({entry.label for entry in typical})
        for draw in range(5):
            left_out = set(np.random.default_rng(draw).choice(families, 100, replace=False))
            rest = [entry for entry in self._main.entries if entry.label not in left_out]
            queries = [entry._replace(label="-") for entry in typical if entry.label in left_out]
            outcomes = self._compare(
                Reference(rest, self._work / f"without-100-{draw}"), {"left out": queries}
            )
            for name, calls in outcomes.items():
                assigned[name] += [bool(calls.get(entry.id, Call()).assigned) for entry in queries]
        for name, each in assigned.items():
            print(f"  {name}, all draws: {np.mean(each):.4f} of {len(each)}")

    def seeds(self) -> None:
        reference, queries = (
            datasets.read(self._data / f"pfam-seed/{n}.fasta.xz") for n in ("reference", "queries")
        )
        self._compare(Reference(reference, self._work / "pfam-seed"), {"pfam-seed": queries})

    def domains(self) -> None:
        table = self._data / "swissprot/domains.tsv.xz"
        truth = defaultdict(list)
        with xopen(table) as lines:
            for name, family, start, end in map(str.split, list(lines)[1:]):
                truth[name, family].append((int(start), int(end)))
        entries, multi = self._set("reference", "reference-multi"), self._set("multi")
        for name, labels, names in (
            ("both", ("--labels", table), USUAL),
            ("both-without-coordinates", (), ("ratvec",)),
        ):
            reference = Reference(entries, self._work / name, labels)
            self._compare(reference, {"multi": multi}, names)
            covers = [
                any(
                    2 * (min(end, r["end"]) - max(start, r["start"]) + 1) > end - start for start, end in true
                )
                for record in programs.predictions(reference, multi)
                for r in record["regions"]
                if (true := truth.get((record["id"], r["family"])))
            ]
            print(f"      regions that cover half of a true domain: {np.mean(covers):.4f}")

    def fusions(self) -> None:
        self._compare(self._main, {"fusions": datasets.fusions(self._set("typical"), 2000)})

    def scale(self) -> None:
        """A reference the size of all Swiss-Prot."""
        entries = datasets.whole_swissprot(self._set("reference", "reference-multi"), 570_000, 20_000)
        print(f"{len(entries):,} proteins in {len({entry.label for entry in entries}):,} families")
        Reference(entries, self._work / "swissprot-size").model  # noqa: B018


if __name__ == "__main__":
    main(Benchmarks, __doc__)
