"""Labs' databases with close classes, odd domains, and the evidence.

python -m benchmarks.classes DATA WORK [PART ...]
"""

import csv
from collections import defaultdict
from functools import cached_property

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices
from xopen import xopen

from benchmarks import datasets, programs
from benchmarks.datasets import Entry
from benchmarks.parts import DOMAINS, Parts, main
from benchmarks.programs import Reference
from classifier.core.references import Protein
from classifier.reading.references import read_reference

_BLOSUM62 = substitution_matrices.load("BLOSUM62")
_FULL = PairwiseAligner(mode="local", substitution_matrix=_BLOSUM62, open_gap_score=-12, extend_gap_score=-1)


class Benchmarks(Parts):
    def _amr(self, name: str, grain: str = "gene_family") -> list[Entry]:
        with xopen(self._data / "amr/proteins.tsv.gz") as lines:
            labels = {row["id"]: row[grain] for row in csv.DictReader(lines, delimiter="\t")}
        entries = datasets.read(self._data / f"amr/{name}.fasta.xz")
        return [entry._replace(label=labels[entry.id]) for entry in entries if labels[entry.id]]

    def _amr_model(self, grain: str = "gene_family") -> Reference:
        return Reference(self._amr("reference", grain), self._work / f"amr-{grain}")

    @cached_property
    def _ecoli(self) -> list[Entry]:
        return datasets.read(self._data / "proteomes/ecoli.fasta.gz")

    @cached_property
    def _domains(self) -> tuple[Reference, list[Protein]]:
        """24,609 proteins with coordinates."""
        fasta, table = DOMAINS / "reference.fasta.xz", DOMAINS / "domains.tsv.xz"
        reference = Reference(datasets.read(fasta), self._work / "domains", ("--labels", table))
        return reference, read_reference([fasta], labels=table).proteins

    def itself(self) -> None:
        for grain in ("allele", "gene_family", "drug_class"):
            reference = self._amr_model(grain)
            self._compare(reference, {"itself": reference.entries}, ("ratvec",))

    def amr(self) -> None:
        self._compare(self._amr_model(), {"queries": self._amr("queries")})

    def parents(self) -> None:
        table = self._data / "amr/fam.tsv.gz"
        with xopen(table) as lines:
            parent = dict(line.split("\t")[:2] for line in lines)
        reference = Reference(self._amr("reference"), self._work / "amr-parents", ("--families", table))
        known, queries = {entry.label for entry in reference.entries}, self._amr("queries")
        calls = self._compare(reference, {"queries": queries}, ("ratvec",))["ratvec"]
        for name, wanted in (("in the reference", True), ("absent", False)):
            outcomes = []
            for entry in (entry for entry in queries if (entry.label in known) == wanted):
                lineage, assigned = [entry.label], calls[entry.id].assigned
                while parent.get(lineage[-1]):
                    lineage.append(parent[lineage[-1]])
                fits = "itself" if entry.label in assigned else "a right parent"
                outcomes.append("nothing" if not assigned else fits if assigned <= set(lineage) else "wrong")
            counts = ", ".join(f"{outcome} {outcomes.count(outcome)}" for outcome in sorted(set(outcomes)))
            print(f"      family {name}: {counts}")

    def housekeeping(self) -> None:
        """E. coli's own proteins that are called resistance genes from afar."""
        for grain in ("gene_family", "drug_class"):
            rows = programs.predictions(self._amr_model(grain), self._ecoli)
            far = [
                row["id"].split("|")[2].split("_")[0]
                for row in rows
                if row["family"] and row["identity"] < 50
            ]
            print(f"{grain}: {len(far)} assigned at under 50% identity: {' '.join(far[:40])}")

    def stability(self) -> None:
        queries = self._amr("queries")
        for draw in range(2):
            added = [queries[index] for index in np.random.default_rng(draw).choice(len(queries), 20, False)]
            others = [
                entry for entry in (*self._amr("reference"), *queries, *self._ecoli) if entry not in added
            ]
            larger = Reference(self._amr("reference") + added, self._work / f"amr-and-20-{draw}")
            before, after = (programs.predictions(each, others) for each in (self._amr_model(), larger))
            changed = [new for old, new in zip(before, after, strict=True) if old["family"] != new["family"]]
            print(f"20 proteins more change {len(changed)} of {len(others):,} other calls")

    def sparse(self) -> None:
        """One to three members a class: of Pfam's families, of domain architectures, and of genes."""
        architectures = datasets.read(self._data / "pfam/reference.fasta.xz")
        for name, entries in (
            ("families", self._set("reference")),
            (
                "architectures",
                [e._replace(label=e.label.replace(";", "_")) for e in architectures if ";" in e.label],
            ),
            ("genes", self._amr("reference") + self._amr("queries")),
        ):
            random, classes, members, queries = np.random.default_rng(0), defaultdict(list), [], []
            for index in random.permutation(len(entries)):
                classes[entries[index].label].append(entries[index])
            for own in classes.values():
                count = random.integers(1, 4)
                members, queries = members + own[:count], queries + own[count : count + 2]
            self._compare(Reference(members, self._work / f"sparse-{name}"), {"other members": queries})

    def domains(self) -> None:
        (reference, proteins), random = self._domains, np.random.default_rng(0)
        single = [p for p in proteins if len(p.labels) == 1 and p.labels[0].end - p.labels[0].start >= 70]
        constructs = defaultdict(list)
        for number in range(300):
            host, guest = (single[index] for index in random.choice(len(single), 2, False))
            (_, start, end), (family, first, last) = host.labels[0], guest.labels[0]
            domain, middle = guest.sequence[first - 1 : last], (start + end) // 2
            place = random.integers(len(domain) - 32)
            for kind, label, sequence in (
                (
                    "inserted",
                    f"{family};{host.families[0]}",
                    host.sequence[:middle] + domain + host.sequence[middle:],
                ),
                ("tandem", family, (guest.sequence, domain)[number % 2] * (3, 6)[number // 2 % 2]),
                ("33-mer", family, domain[place : place + 33]),
            ):
                constructs[kind].append(Entry(f"{kind}{number}", label, sequence))
        self._compare(reference, dict(constructs), ("ratvec",))
        for entry in constructs["tandem"][1:12:2]:
            giant = entry._replace(sequence=(entry.sequence * 500)[:100_000])
            regions = programs.predictions(reference, [giant])[0]["regions"]
            covered = sum(region["end"] - region["start"] + 1 for region in regions)
            print(f"      a repeat of 100,000 residues: {covered:,} in regions")

    def evidence(self) -> None:
        reference, _ = self._domains
        proteins = self._ecoli + datasets.read(self._data / "proteomes/flavobacterium.fasta.gz")
        rows, theirs = (
            programs.predictions(reference, proteins),
            {e.id: e.sequence for e in reference.entries},
        )
        regions = [region for row in rows for region in row["regions"]]
        backed = [region for region in regions if region["neighbours"]]
        covered = sum(
            2 * (min(r["end"], first["query_end"]) - max(r["start"], first["query_start"]) + 1)
            > r["end"] - r["start"]
            for r in backed
            for first in r["neighbours"][:1]
        )
        print(f"{len(regions):,} regions, {len(backed):,} backed, {covered:,} half covered by the first")
        shares = []
        for entry, row in list(zip(proteins, rows, strict=True))[::3]:
            for hit in row["neighbours"]:
                ours, other = (s.replace("U", "C") for s in (entry.sequence, theirs[hit["id"]]))
                if (full := _FULL.score(ours, other)) >= 100:
                    shares.append(datasets.path_score(ours, other, hit, _BLOSUM62) / full)
        print(
            f"{np.mean(np.array(shares) >= 0.8):.4f} of {len(shares):,} alignments have 0.8 of the full score"
        )
        listed = [row for row in rows if row["neighbours"]]
        best = np.mean([row["neighbour"] == row["neighbours"][0]["id"] for row in listed])
        chance = sum(row["evalue"] > 10 for row in listed)
        print(f"Of {len(listed):,} rows, {best:.4f} name the best hit, and {chance} one with E above 10")


if __name__ == "__main__":
    main(Benchmarks, __doc__)
