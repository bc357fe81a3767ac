"""GFF3 with its sequences, as Prokka, Bakta and Pharokka write it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.fasta import read_entries, too_many
from classifier.reading.genomes.annotated import Annotated, Feature, Part, contig_name
from classifier.reading.genomes.contigs import read_contigs
from classifier.reading.prodigal import missing_ends

NO_SEQUENCES = (
    "The file is a GFF annotation without its sequences. Give the proteins or the GenBank file, "
    "or add the contigs to its end, after a line '##FASTA'."
)
_SEQUENCES = re.compile(r"(?m)^(?:##FASTA|(?=>))")
_PLACE = attrgetter("part")
_KEPT = frozenset(
    (
        "ID",
        "Name",
        "Parent",
        "locus_tag",
        "protein_id",
        "gene",
        "product",
        "pseudo",
        "pseudogene",
        "partial",
        "start_range",
        "end_range",
        "transl_table",
        "transl_except",
    )
)


class _Row(NamedTuple):
    part: Part
    phase: int
    attributes: dict[str, str]
    line: int


def read_gff(blocks: Iterable[str]) -> Iterator[Annotated]:
    """The features wait in memory, since their sequences come last."""
    genes: dict[str, dict[object, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    blocks, line, rows = iter(blocks), 1, 0
    for block in blocks:
        table, *fasta = _SEQUENCES.split(block, maxsplit=1)
        for text in table.split("\n")[:-1]:
            if "\tCDS\t" in text and not text.startswith("#") and (cells := text.split("\t"))[2:3] == ["CDS"]:
                row = _row(cells, line)
                genes[contig_name(unquote(cells[0]))][_gene_key(row)].append(row)
                rows += 1
            line += 1
        if rows > limits.MAX_RECORDS:
            raise too_many(limits.MAX_RECORDS)
        if fasta:
            break
    else:
        raise InputError(NO_SEQUENCES)
    found = False
    for name, bases, _ in read_contigs(read_entries(map(_only_sequences, chain(fasta, blocks)), line)):
        own = genes.pop(name, None) or genes.pop(contig_name(unquote(name)), {})
        found = found or bool(own)
        firsts = (min(gene, key=_PLACE) for gene in own.values())
        if late := next((row for row in firsts if row.part.start > len(bases)), None):
            raise InputError(
                f"The gene on line {late.line} lies past the end of {name[:60]!r}. "
                "The file is cut short, or its sequences are not those that were annotated."
            )
        yield _contig(name, bases, own.values())
    if genes and not found:
        raise InputError(
            f"The features lie on contigs such as {next(iter(genes))[:60]!r}, "
            "but the sequences have other names."
        )
    for name, own in genes.items():
        yield _contig(name, "", own.values())


def _contig(name: str, bases: str, genes: Iterable[list[_Row]]) -> Annotated:
    return Annotated(
        name, bases, [each for rows in genes for each in _features(rows, len(bases))], len(bases)
    )


def _only_sequences(block: str) -> str:
    if "\tCDS\t" in block:
        raise InputError(
            "The file has features after its sequences, as if several were joined. Give them one by one."
        )
    return block


def _row(cells: list[str], line: int) -> _Row:
    if (
        len(cells) < 9
        or not all(re.fullmatch(r"[0-9]{1,10}", cell) for cell in cells[3:5])
        or not 0 < int(cells[3]) <= int(cells[4])
    ):
        raise InputError(
            f"Line {line} is not a GFF3 feature: it needs nine columns, with a start up to its end."
        )
    pairs = (pair.strip().partition("=") for pair in cells[8].split(";"))
    attributes = {name: unquote(value) for name, _, value in pairs if name in _KEPT}
    part = Part(int(cells[3]), int(cells[4]), "-" if cells[6] == "-" else "+")
    return _Row(part, {"1": 1, "2": 2}.get(cells[7], 0), attributes, line)


def _gene_key(row: _Row) -> object:
    """The parts of a gene share their ID or, from gene finders for eukaryotes, only their transcript."""
    parent = row.attributes.get("Parent")
    own = row.attributes.get("protein_id") or row.attributes.get("locus_tag")
    return (parent, own) if parent else row.attributes.get("ID") or row.line


def _features(rows: list[_Row], length: int) -> Iterator[Feature]:
    rows = sorted(rows, key=_PLACE)
    # Two whole genes under one parent are an operon's, and not the parts of one.
    if (
        len({row.attributes.get("ID") for row in rows}) > 1
        and len({row.attributes.get("product") for row in rows}) > 1
    ):
        for row in rows:
            yield from _features([row], length)
        return
    if len(rows) > 1 and rows[0].part.start == 1 and rows[-1].part.end == length:  # Across the origin.
        gaps = [after.part.start - before.part.end for before, after in pairwise(rows)]
        if max(gaps) > length // 2:
            turn = gaps.index(max(gaps)) + 1
            rows = rows[turn:] + rows[:turn]
    flags = rows[0].attributes.get("partial", "")  # Prodigal's are two digits; NCBI gives ranges.
    left = "start_range" in rows[0].attributes or flags in ("10", "11")
    right = "end_range" in rows[-1].attributes or flags in ("01", "11")
    strand = rows[0].part.strand
    first, *_ = rows = rows[::-1] if strand == "-" else rows
    yield Feature(
        [row.part for row in rows],
        first.phase,
        missing_ends(left, right, strand),
        first.attributes,
        first.line,
    )
