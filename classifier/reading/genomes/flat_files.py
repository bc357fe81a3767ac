"""GenBank and EMBL files, read by Biopython."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Any

from Bio import BiopythonParserWarning
from Bio.GenBank.Scanner import EmblScanner, GenBankScanner, InsdcScanner
from Bio.SeqFeature import AfterPosition, BeforePosition

from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.genomes.annotated import Annotated, Feature, Part, contig_name
from classifier.reading.genomes.translation import read_bases
from classifier.reading.prodigal import missing_ends

_CDS = re.compile(r"(?m)^(?:  |FT)   CDS\b")
_LOCUS = re.compile(r"(?m)^LOCUS +(\S*?) *(\d+) +bp\b(.*)")
# With its annotation, a genome takes up to three characters for each base.
_LONGEST_ENTRY = 3 * limits.MAX_STRETCH

warnings.filterwarnings("ignore", category=BiopythonParserWarning, module="Bio")


class _OnlyGenes(InsdcScanner):
    """Spares Biopython making objects of the other features, which are at least half of a genome's."""

    def parse_features(self, skip: bool = False) -> list:
        return [feature for feature in super().parse_features(skip) if feature[0] == "CDS"]


class _GenBankGenes(_OnlyGenes, GenBankScanner): ...


class _EmblGenes(_OnlyGenes, EmblScanner): ...


def read_flat_file(blocks: Iterable[str], kind: str) -> Iterator[Annotated]:
    """`kind` is "genbank" or "embl"."""
    blocks = (block.replace("\xa0", " ") for block in blocks)  # As copied from a web page.
    line, entries = 1, streams.Terminated(blocks, _LONGEST_ENTRY)
    for text in entries:
        try:
            if kind == "genbank":
                entry = _GenBankGenes().parse(io.StringIO(_LOCUS.sub(_standard_locus, text, 1)))
            else:
                entry = _EmblGenes().parse(io.StringIO(text))
            # Biopython names an entry for its accession, which an assembly that is not yet public lacks.
            name = contig_name(
                entry.id if re.match(r"\w", entry.id) and entry.id != "unknown" else entry.name
            )
            bases = read_bases(str(entry.seq)) if entry.seq.defined else ""
        except Exception as error:  # Biopython fails in many ways, assertions among them.
            cause = " ".join(str(error).split())[:120] or "it is not in the standard layout"
            raise InputError(f"The entry that begins on line {line} cannot be read: {cause}") from None
        features = list(map(_feature, entry.features, chain(_cds_lines(text, line), repeat(line))))
        yield Annotated(name, bases, features, len(entry))
        line += text.count("\n")
    if re.search(r"(?m)^(LOCUS|ID) ", entries.rest):
        raise InputError("The file is cut short: its last entry lacks the closing '//'. Copy it again.")


def _standard_locus(found: re.Match[str]) -> str:
    """Annotators let a long name run into the length, which Biopython refuses."""
    name, length, rest = found.groups()
    if f"{name}{length}" in found[0]:
        bases = sum(map(str.isalpha, found.string.rpartition("\nORIGIN")[2].partition("\n")[2]))
        name, length = f"{name}{length}".removesuffix(str(bases)), str(bases)
    shape = "circular" if "circular" in rest else "linear"
    return f"LOCUS       {name or 'contig':<16} {length:>11} bp    DNA     {shape:<8} UNK 01-JAN-1980"


def _cds_lines(text: str, line: int) -> Iterator[int]:
    position = 0
    for found in _CDS.finditer(text):
        line += text.count("\n", position, position := found.start())
        yield line


def _feature(feature: Any, line: int) -> Feature:
    qualifiers = {
        name: ",".join(values) if name == "transl_except" else values[0]
        for name, values in feature.qualifiers.items()
    }
    phase = {"2": 1, "3": 2}.get(qualifiers.get("codon_start", ""), 0)
    pieces = feature.location.parts if feature.location is not None else []
    if not pieces or not all(
        not piece.ref
        and isinstance(piece.start, int)
        and isinstance(piece.end, int)
        and 0 <= piece.start < piece.end
        for piece in pieces
    ):
        return Feature([], phase, "", qualifiers, line)
    parts = [
        Part(int(piece.start) + 1, int(piece.end), "-" if piece.strand == -1 else "+") for piece in pieces
    ]
    left = any(isinstance(piece.start, BeforePosition) for piece in pieces)
    right = any(isinstance(piece.end, AfterPosition) for piece in pieces)
    return Feature(parts, phase, missing_ends(left, right, parts[0].strand), qualifiers, line)
