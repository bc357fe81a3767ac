"""Contigs, and the measures by which a sample of them is judged."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifier.reading.fasta import Entry, read_header
from classifier.reading.genomes.genes import NOT_NUCLEOTIDES, is_protein, refuse_mixed
from classifier.reading.genomes.translation import read_bases


class Contig(NamedTuple):
    name: str
    bases: str
    note: str = ""  # Why it has none.


class Gene(NamedTuple):
    start: int
    end: int
    strand: str
    cut: tuple[bool, bool]  # On the left, and on the right.
    code: int
    protein: str


Called = tuple[Contig, list[Gene]]


def read_contigs(entries: Iterable[Entry]) -> Iterator[Contig]:
    proteins = number = 0
    for number, (header, text, line) in enumerate(entries, 1):
        name = read_header(header, [])[0] or f"contig_{number}"
        if is_protein(text):
            proteins += 1
            yield Contig(name, "", f"{NOT_NUCLEOTIDES} (line {line})")
        else:
            yield Contig(name, read_bases(text))
    refuse_mixed(proteins, number)


class Tally:
    def __init__(self) -> None:
        self.contigs = self.bases = self.genes = self.coding = 0

    @classmethod
    def of(cls, called: list[Called]) -> "Tally":
        tally = cls()
        for each in called:
            tally.add(*each)
        return tally

    def add(self, contig: Contig, genes: list[Gene]) -> None:
        self.contigs += 1
        self.bases += len(contig.bases) - contig.bases.count("N")
        self.genes += len(genes)
        for gene in genes:
            self.coding += gene.end - gene.start + 1

    @property
    def density(self) -> float:
        return self.coding / max(self.bases, 1)

    @property
    def mean_gene(self) -> float:
        return self.coding / max(self.genes, 1)


def in_runs(contigs: Iterator[Contig], bases: int) -> Iterator[list[Contig]]:
    run, size = [], 0
    for contig in contigs:
        run.append(contig)
        if (size := size + len(contig.bases)) >= bases:
            yield run
            run, size = [], 0
    if run:
        yield run


def gc_spread(contigs: list[str]) -> float:
    """The standard deviation of the contigs' GC content, each weighted by its known bases."""
    counts = [(bases.count("G") + bases.count("C"), len(bases) - bases.count("N")) for bases in contigs]
    total = max(sum(known for _, known in counts), 1)
    mean = sum(gc for gc, _ in counts) / total
    return (sum(known * (gc / known - mean) ** 2 for gc, known in counts if known) / total) ** 0.5
