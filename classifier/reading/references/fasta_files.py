"""A reference's FASTA files, of proteins or of their genes, before any header is read for a family."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.fasta import make_record, parse_fasta, read_entries
from classifier.reading.genomes import translation
from classifier.reading.references.databases import database_of
from classifier.reading.references.entries import FRAGMENT, fault_of
from classifier.reading.residues import looks_like_nucleotides

_JUDGED = 200


class Raw(NamedTuple):
    id: str
    description: str
    sequence: str
    fault: str

    @property
    def header(self) -> str:
        return f"{self.id} {self.description}" if self.description else self.id


def holds_genes(head: str) -> bool:
    records = [entry.partition("\n")[2] for entry in head.split(">")[1:_JUDGED]]
    return sum(map(looks_like_nucleotides, records)) > 0.9 * sum(bool(text.strip()) for text in records)


def read_proteins(blocks: Iterable[str]) -> Iterator[Raw]:
    for record in parse_fasta(blocks, 2 * limits.MAX_REFERENCE_PROTEINS):  # The caller's limit comes first.
        name, description, sequence = record.id, record.description, record.sequence
        if "(Fragment" in description and " OS=" in description:
            yield Raw(name, description, "", FRAGMENT)
        else:
            yield Raw(name, description, sequence, "" if sequence else fault_of(record.note))


def read_genes(blocks: Iterable[str]) -> Iterator[Raw]:
    """Coding sequences, translated. A file in which most are no whole genes is refused."""
    headers: list[str] = []
    whole = 0
    for count, (header, text, _) in enumerate(read_entries(blocks), 1):
        bases = translation.read_bases(text)
        reverse = translation.reverse_complement(bases)  # Databases hold a few genes from the far strand.
        gene = next(filter(_is_whole_gene, (bases, reverse)), "")
        protein, _ = translation.translate_gene(header, gene or bases)
        if count <= _JUDGED:
            headers.append(header.strip())
            whole += bool(gene)
        if count == _JUDGED:
            _judge(headers, whole)
        record = make_record(count, header, protein)
        fault = (
            "" if record.sequence else fault_of(record.note) if protein else "as no single coding sequence"
        )
        yield Raw(record.id, record.description, record.sequence, fault)
    _judge(headers, whole)


def _judge(headers: list[str], whole: int) -> None:
    """A known database may have a file of whole operons among its files of genes."""
    if 2 * whole <= len(headers) and not database_of(headers):
        raise InputError(
            "The file holds nucleotides, and most of them are no whole coding sequences. "
            "Give proteins, or their genes from the start codon on."
        )


def _is_whole_gene(bases: str) -> bool:
    code = translation.genetic_code(translation.BACTERIAL)
    shaped = bases[:3] in code.starts and len(bases) % 3 == 0 and len(bases) <= 3 * limits.MAX_RESIDUES
    return shaped and "*" not in code.translate(bases)
