"""What a file holds, told from how it begins."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from classifier.core.options import Options
from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.fasta import Entry, read_entries
from classifier.reading.genomes.translation import (
    BACTERIAL,
    COMMON_STARTS,
    MYCOPLASMA,
    genetic_code,
    read_bases,
)
from classifier.reading.residues import count_letters, looks_like_nucleotides

_HEAD = 250_000  # Characters: some hundreds of genes.
_JUDGED_ENTRIES = 1_000
_MANY = 10  # Sequences, from which a habit of theirs is no chance.
_LONGEST_GENE = 120_000  # Titin's, with its line ends.
_ANNOTATED = {
    "genbank": re.compile(r"(?m)^LOCUS +\S.*\d +bp\b"),
    "embl": re.compile(r"(?m)^ID   .*\d BP\."),
    "gff3": re.compile(r"(?m)^##gff-version|^[^\t\n]+\t[^\t\n]*\t[^\t\n]+\t\d+\t\d+\t[^\t\n]*\t[-+.?]\t"),
}


class Kind(NamedTuple):
    name: str  # "proteins", "genes", "contigs", "genbank", "embl" or "gff3".
    code: int = BACTERIAL  # Of genes.


def kind_of(file: IO[bytes], options: Options) -> Kind:
    """Refuses what plainly is none of them. The file is left where it was."""
    start = file.tell()
    head = "".join(_first_blocks(file))
    file.seek(start)
    before_fasta = ("\n" + head).partition("\n>")[0].replace("\xa0", " ")
    for name, signature in _ANNOTATED.items():
        if signature.search(before_fasta):
            return Kind(name)
    entries = list(read_entries([head])) if len(head) < _HEAD else _first_entries(head)
    if options.input_type == "proteins":
        return Kind("proteins")
    entries = [each for each in entries[:_JUDGED_ENTRIES] if count_letters(each.text) >= limits.MIN_RESIDUES]
    nucleotides = [each for each in entries if looks_like_nucleotides(each.text)]
    if options.input_type and entries and not nucleotides:
        raise InputError(f"The file holds proteins, not {options.input_type}. Leave out --input-type.")
    if not options.input_type and len(nucleotides) <= 0.9 * len(entries):
        return Kind("proteins")
    if options.input_type in ("contigs", "metagenome"):
        return Kind("contigs")
    return _genes_or_contigs(nucleotides, options)


def _first_blocks(file: IO[bytes]) -> Iterator[str]:
    size = 0
    for block in streams.read_text(file, limits.MAX_BYTES):
        yield block
        if (size := size + len(block)) >= _HEAD:
            return


def _first_entries(head: str) -> list[Entry]:
    """The last one is cut off, which matters only while it could be a gene."""
    if not head.strip():
        return []
    *whole, last = read_entries([head])
    return whole if whole and len(last.text) <= _LONGEST_GENE else [*whole, last]


def _genes_or_contigs(entries: list[Entry], options: Options) -> Kind:
    """Genes are open in their first frame. A piece of a genome rarely is, or begins and ends as a gene."""
    code, told = options.translation_table or BACTERIAL, options.input_type == "genes"
    if not told and any(len(each.text) > _LONGEST_GENE for each in entries):
        return Kind("contigs")
    sequences = [
        read_bases(each.text[: 3 * _LONGEST_GENE])
        for each in entries
        if not re.search(r"\[frame=|\[pseudo=", each.header)
    ]
    if not sequences:
        return Kind("genes", code)
    table, many = genetic_code(code), len(sequences) >= _MANY
    starts = [bases[:3] in COMMON_STARTS for bases in sequences]
    stops = list(map(table.ends_in_stop, sequences))
    whole = sum(map(all, zip(starts, stops, strict=True))) / len(sequences)
    bounded = sum(map(any, zip(starts, stops, strict=True))) / len(sequences)
    opened = _share_open(sequences, code)
    if (
        not options.translation_table
        and bounded >= 0.8
        and _share_open(sequences, MYCOPLASMA) >= max(0.8, opened + 0.15)
    ):
        if many:
            return Kind("genes", MYCOPLASMA)
        if not told and opened < 0.8:
            raise InputError(
                "The sequences are genes only if TGA is not a stop. Give --translation-table 4 if it is "
                "tryptophan, as in mycoplasmas; or else --input-type genes or --input-type contigs."
            )
    if told or (opened >= 0.8 and (many or bounded >= 0.5)) or (many and whole >= 0.9 and opened >= 0.5):
        return Kind("genes", code)
    if (opened <= 0.3 and whole < 0.5 and not (many and bounded >= 0.8)) or (many and bounded < 0.3):
        return Kind("contigs")
    raise InputError(
        "The file holds nucleotides, which could be genes or contigs. Give --input-type genes to translate "
        "each sequence (with --translation-table for another genetic code), or --input-type contigs to call "
        "the genes in them."
    )


def _share_open(sequences: list[str], code: int) -> float:
    """Of the sequences or of their bases, whichever is less."""
    lengths = [len(bases) for bases in sequences if "*" not in genetic_code(code).translate(bases)]
    return min(len(lengths) / len(sequences), sum(lengths) / max(sum(map(len, sequences)), 1))
