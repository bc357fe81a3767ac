"""The coding sequences of an annotated genome, whichever format it came in."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, pairwise
from typing import NamedTuple

from classifier.core.options import TRANSLATION_TABLES
from classifier.core.records import PSEUDOGENE, Record
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.fasta import read_header, with_line
from classifier.reading.genomes.contigs import Contig
from classifier.reading.genomes.genes import gene_record
from classifier.reading.genomes.translation import BACTERIAL, genetic_code, reverse_complement

_NAMES = "locus_tag", "protein_id", "ID", "Name", "gene", "label"
_CODES = {str(code): code for code in TRANSLATION_TABLES}
_NO_PRODUCT = re.compile(r"(?i)(conserved )?(hypothetical|uncharacteri[sz]ed|unknown)( protein)?")


class Part(NamedTuple):
    start: int  # 1-based and inclusive.
    end: int
    strand: str


class Feature(NamedTuple):
    parts: list[Part]  # In the order of reading. Empty if the location is unreadable or on another contig.
    phase: int
    partial: str
    qualifiers: Mapping[str, str]
    line: int


class Annotated(NamedTuple):
    name: str
    bases: str  # Empty if the file lacks them.
    features: list[Feature]
    length: int


def read_annotated(
    contigs: Iterable[Annotated], sample: str, source: str, code: int | None
) -> Iterator[Record]:
    """Each contig's genes, in order along it. `code` overrules the file's."""
    numbers = count(1)
    for contig in contigs:
        features = [each._replace(parts=_unrolled(each.parts, contig.length)) for each in contig.features]
        features.sort(key=lambda feature: min(feature.parts, default=()))
        for place, feature in enumerate(features, 1):
            record = _record(next(numbers), f"{contig.name}_{place}", contig, feature, code)
            product = "" if _NO_PRODUCT.fullmatch(record.description) else record.description
            yield with_line(record._replace(sample=sample, source=source, product=product), feature.line)


def bare_contigs(contigs: Iterable[Annotated]) -> Iterator[Contig]:
    """For calling their genes."""
    for contig in contigs:
        if not contig.bases:
            raise InputError(
                f"The entry {contig.name[:60]!r} has no sequence. Download it with its sequence, "
                "which NCBI calls 'GenBank (full)', or as FASTA."
            )
        yield Contig(contig.name, contig.bases)


def _record(number: int, fallback_name: str, contig: Annotated, feature: Feature, code: int | None) -> Record:
    qualifiers = feature.qualifiers
    stated = _CODES.get(qualifiers.get("transl_table", ""), BACTERIAL)
    protein, notes = _protein(contig, feature, code or stated, overruled=code not in (None, stated))
    name = next(filter(None, map(qualifiers.get, _NAMES)), fallback_name)
    header = " ".join(["_".join(name.split()), *qualifiers.get("product", "").split()])
    place = _place(contig, feature.parts, notes) if feature.parts else {}
    return gene_record(
        number,
        header,
        protein,
        notes,
        code=code or stated,
        phase=feature.phase,
        partial=feature.partial,
        **place,
    )


def contig_name(text: str) -> str:
    return read_header("_".join(text.split()), [])[0]


def _protein(contig: Annotated, feature: Feature, code: int, overruled: bool) -> tuple[str, list[str]]:
    qualifiers = feature.qualifiers
    if "pseudogene" in qualifiers or qualifiers.get("pseudo", "false").lower() != "false":
        return "", [PSEUDOGENE]
    stated = "".join(qualifiers.get("translation", "").split()).upper().removesuffix("*")
    notes = ["a partial gene"] * bool(feature.partial)
    if not (bases := _bases(contig, feature.parts)):
        return stated, notes if stated else ["the file lacks its sequence"]
    has_start = not feature.phase and "5" not in feature.partial
    protein = genetic_code(code).translate(bases[feature.phase :], has_start=has_start)
    # The file's own translation knows of selenocysteine and editing, but some keep L or V for a start codon.
    if stated and stated[1:] != protein[1:] and not overruled:
        return stated, notes
    for residue, name in (("U", "aa:Sec"), ("O", "aa:Pyl")):
        if 0 < protein.count("*") == qualifiers.get("transl_except", "").count(name):
            protein = protein.replace("*", residue)
    if (stops := protein.count("*")) > 1:
        return "", [
            f"it has {stops} inner stops in genetic code {code}: a pseudogene, or give --translation-table"
        ]
    return protein, notes


def _bases(contig: Annotated, parts: list[Part]) -> str:
    """GFF3 counts on past the end of a circular contig."""
    length = len(contig.bases)
    if sum(end - start for start, end, _ in parts) > 4 * limits.MAX_RESIDUES:
        return ""
    pieces = []
    for start, end, strand in parts:
        if not (end <= 2 * length and end - start < length):
            return ""
        piece = (
            contig.bases[start - 1 : end] + contig.bases[max(start - 1 - length, 0) : max(end - length, 0)]
        )
        pieces.append(reverse_complement(piece) if strand == "-" else piece)
    return "".join(pieces)


def _unrolled(parts: list[Part], length: int) -> list[Part]:
    """Parts past the origin count on from the contig's end, and those that meet there become one."""
    if len(parts) < 2 or len({part.strand for part in parts}) > 1:
        return parts
    step = -1 if parts[0].strand == "-" else 1
    along = parts[::step]
    turns = [
        index
        for index, (a, b) in enumerate(pairwise(along), 1)
        if a.start - b.end > length // 2 or (a.end == length and b.start == 1)
    ]
    if len(turns) != 1:
        return parts
    before = along[: turns[0]]
    after = [Part(start + length, end + length, strand) for start, end, strand in along[turns[0] :]]
    if before[-1].end + 1 == after[0].start:
        after[0] = after[0]._replace(start=before.pop().start)
    return (before + after)[::step]


def _place(contig: Annotated, parts: list[Part], notes: list[str]) -> dict:
    if len({part.strand for part in parts}) > 1:
        notes.append("spliced from both strands, and placed by its first part")
        parts = parts[:1]
    start, end = min(part.start for part in parts), max(part.end for part in parts)
    crosses = start <= contig.length < end and bool(contig.bases)
    if crosses:
        notes.append(f"it crosses the origin, so its end counts on past base {contig.length}")
    return {
        "contig": contig.name,
        "start": start,
        "end": end,
        "strand": parts[0].strand,
        "parts": ",".join(f"{part.start}..{part.end}" for part in parts) if len(parts) > 1 else "",
        "circle": contig.length * crosses,
    }
