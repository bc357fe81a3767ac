"""Accuracy, time and memory of RatVec beside DIAMOND and MMseqs2.

    python -m benchmarks.engine DATA WORK [PART ...]

Models and databases are built once and kept in WORK. Times are of whole processes on two threads.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from xopen import xopen

from benchmarks import datasets, programs
from benchmarks.datasets import Entry
from benchmarks.programs import Call, Reference
from classifier.starter import starter_model

Program = Callable[[Reference, Path], tuple[programs.Cost, dict[str, Call]]]
PROGRAMS: dict[str, Program] = {
    "ratvec": programs.ratvec,
    "ratvec --sensitive": lambda *inputs: programs.ratvec(*inputs, "--sensitive"),
    "diamond": programs.diamond,
    "diamond -e 10": lambda *inputs: programs.diamond(*inputs, "-e", "10"),
    "diamond --very-sensitive -e 10": lambda *inputs: programs.diamond(
        *inputs, "--very-sensitive", "-e", "10"
    ),
    "mmseqs -e 10": lambda *inputs: programs.mmseqs(*inputs, "-e", "10"),
}
USUAL = "ratvec", "diamond"
STARTER = Path(__file__).parent.parent / "classifier" / "data"


def score(entries: list[Entry], calls: dict[str, Call]) -> str:
    pairs = [(entry.families, calls.get(entry.id, Call())) for entry in entries]
    wanted, made = (sum(map(len, sets)) for sets in zip(*((t, c.assigned) for t, c in pairs), strict=True))
    good = sum(len(truth & call.assigned) for truth, call in pairs)
    figures = {"assigned": np.mean([bool(call.assigned) for _, call in pairs])}
    if wanted:
        figures = {
            "top-1": np.mean([call.nearest == truth for truth, call in pairs]),
            "recall": good / wanted,
            "precision": good / max(made, 1),
            "F1": 2 * good / (made + wanted),
            "all found": np.mean([truth <= call.assigned for truth, call in pairs]),
        }
    return "  ".join(f"{name} {value:.4f}" for name, value in figures.items())


def calibration_error(entries: list[Entry], calls: dict[str, Call]) -> float:
    confidence = np.array([calls[entry.id].confidence for entry in entries])
    right = np.array(
        [bool(entry.families) and calls[entry.id].nearest == entry.families for entry in entries]
    )
    return np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(
        entries
    )


class Benchmarks:
    """Each public method is a part."""

    def __init__(self, data: Path, work: Path) -> None:
        self._data, self._work = data, work

    def _set(self, *names: str) -> list[Entry]:
        return datasets.read(*(self._data / "swissprot" / f"{name}.fasta.xz" for name in names))

    @cached_property
    def _main(self) -> Reference:
        return Reference(self._set("reference"), self._work / "main")

    def _compare(
        self,
        reference: Reference,
        sets: dict[str, list[Entry]],
        names: tuple[str, ...] = USUAL,
        scored: bool = True,
    ) -> dict[str, dict[str, Call]]:
        """Run each program once on all `sets` together."""
        reference.model  # noqa: B018
        # A first call compiles the kernels and fills the page cache, as a first use does.
        programs.ratvec(reference, datasets.write(reference.entries[:1], self._work / "queries.fasta"))
        queries = datasets.write(
            (entry for entries in sets.values() for entry in entries), self._work / "queries.fasta"
        )
        print(f"\n{' + '.join(sets)} against {reference.folder.name}")
        outcomes = {}
        for name in names:
            cost, outcomes[name] = PROGRAMS[name](reference, queries)
            print(f"  {name:32}{cost.seconds:7.2f} s{cost.megabytes:7.0f} MB", flush=True)
            for title, entries in sets.items() if scored else ():
                print(f"      {title:16}{score(entries, outcomes[name])}")
        return outcomes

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
        for name, labels, names in (("both", table, USUAL), ("both-without-coordinates", None, ("ratvec",))):
            reference = Reference(entries, self._work / name, labels)
            self._compare(reference, {"multi": multi}, names)
            out = self._work / "regions.jsonl"
            queries = self._work / "queries.fasta"
            programs.run(
                programs.RATVEC, "classify", queries, "-m", reference.model, "--format", "jsonl", "-o", out
            )
            covers = [
                any(
                    2 * (min(end, r["end"]) - max(start, r["start"]) + 1) > end - start for start, end in true
                )
                for record in map(json.loads, out.read_text().splitlines())
                for r in record["regions"]
                if (true := truth.get((record["id"], r["family"])))
            ]
            print(f"      regions that cover half of a true domain: {np.mean(covers):.4f}")

    def fusions(self) -> None:
        self._compare(self._main, {"fusions": datasets.fusions(self._set("typical"), 2000)})

    def starter(self) -> None:
        """E. coli proteins that are not in the starter, against UniProt's assignments to its families."""
        reference = Reference(datasets.read(STARTER / "reference.fasta.xz"), self._work / "starter")
        if not (reference.fasta.parent / "model").exists():
            (reference.folder / "model").symlink_to(starter_model())
        known = frozenset().union(*(entry.families for entry in reference.entries))
        seen = {part for entry in reference.entries for part in (entry.id, entry.sequence)}
        with xopen(self._data / "proteomes/ecoli-pfam.tsv.gz") as lines:
            pfam = dict(line.rstrip("\n").split("\t") for line in lines)
        proteins = [
            Entry(accession, ";".join(datasets.families(pfam[accession]) & known) or "-", entry.sequence)
            for entry in datasets.read(self._data / "proteomes/ecoli.fasta.gz")
            if (accession := entry.id.split("|")[1]) in pfam and not {accession, entry.sequence} & seen
        ]
        self._compare(reference, {"E. coli": proteins})

    def scale(self) -> None:
        """A reference the size of all Swiss-Prot."""
        entries = datasets.whole_swissprot(self._set("reference", "reference-multi"), 570_000, 20_000)
        print(f"{len(entries):,} proteins in {len({entry.label for entry in entries}):,} families")
        Reference(entries, self._work / "swissprot-size").model  # noqa: B018


def main() -> None:
    parts = [name for name in vars(Benchmarks) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=f"of: {', '.join(parts)}; all by default")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(arguments.data, arguments.work)
    for part in arguments.parts:
        getattr(benchmarks, part)()


if __name__ == "__main__":
    main()
