"""Genes as records, whether they were given, annotated or called."""

from collections.abc import Iterable, Iterator
from typing import Any

from classifier.core.records import PSEUDOGENE, Record
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.fasta import Entry, read_header, with_line
from classifier.reading.genomes.translation import translate_gene
from classifier.reading.prodigal import with_place
from classifier.reading.residues import clean_residues, looks_like_nucleotides, read_residues

NOT_NUCLEOTIDES = "a protein or other text, in a file of nucleotides"
_MIXED = (
    "The file begins with nucleotides and goes on with proteins. Put each kind in a file of its own, "
    "or give --input-type proteins to read all of it as proteins."
)


def checked_protein(protein: str, notes: list[str]) -> tuple[str, int, str]:
    """Its sequence, length and note, by the rules for a protein from a file. With none, the notes say why."""
    if (sequence := clean_residues(protein)) or (notes and not protein):
        return sequence, len(sequence), "; ".join(notes)
    sequence, length, tidied, _ = read_residues(protein or "X")
    return sequence, length, "; ".join(notes + tidied)


def gene_record(number: int, header: str, protein: str, notes: list[str], **fields: Any) -> Record:
    sequence, length, note = checked_protein(protein, notes)
    name, description = read_header(header, notes := [note] if note else [])
    return Record(
        number, name or f"sequence_{number}", description, sequence, length, "; ".join(notes), **fields
    )


def read_genes(entries: Iterable[Entry], sample: str, code: int) -> Iterator[Record]:
    """A record for each coding sequence."""
    proteins = number = 0
    for number, (header, text, line) in enumerate(entries, 1):
        if "[pseudo=true]" in header:
            protein, note = "", PSEUDOGENE
        elif is_protein(text):
            protein, note = "", NOT_NUCLEOTIDES
            proteins += 1
        elif len(text) > 4 * limits.MAX_RESIDUES:
            protein, note = "", "too long for a gene"
        else:
            protein, note = translate_gene(header, text, code)
        record = gene_record(
            number, header, protein, [note] * bool(note), sample=sample, source="CDS", code=code
        )
        yield with_line(with_place(record), line)
    refuse_mixed(proteins, number)


def is_protein(text: str) -> bool:
    """No base is written L or E, however ambiguous."""
    return ("L" in text or "E" in text or "l" in text or "e" in text) and not looks_like_nucleotides(text)


def refuse_mixed(proteins: int, entries: int) -> None:
    if proteins > 0.1 * entries:
        raise InputError(_MIXED)
