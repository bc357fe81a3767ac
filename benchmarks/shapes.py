"""Inputs of every kind and of awkward shapes, each with about the same number of residues."""

import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

import numpy as np
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

from benchmarks.datasets import Entry

_CODONS = {ord(residue): codon for codon, residue in standard_dna_table.forward_table.items()}
_CODONS |= dict.fromkeys(map(ord, "XUBZJO"), "NNN")
_GENES_IN_A_CONTIG = 500


def inputs(proteins: list[Entry], folder: Path) -> Iterator[tuple[str, Path]]:
    def file(name: str, content: str | bytes) -> Path:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    sequences = [protein.sequence for protein in proteins]
    plain, residues = _fasta(sequences), "".join(sequences)
    yield "proteins", file("plain.faa", plain)
    yield "as gzip", file("plain.faa.gz", gzip.compress(plain.encode(), 1))
    yield "as xz", file("plain.faa.xz", lzma.compress(plain.encode(), preset=0))
    yield "in lower case, with CRLF", file("lower.faa", plain.lower().replace("\n", "\r\n"))
    yield "aligned, with gaps", file("gaps.afa", _fasta([each.replace("L", "L--") for each in sequences]))
    yield "numbered, in blocks of ten", file("blocks.txt", _numbered_fasta(sequences))
    yield "headers of 1,000 letters", file("headers.faa", _fasta(sequences, " " + "pr\xf3tein " * 125))
    yield "cut into peptides of 30", file("short.faa", _fasta(_pieces(residues, 30)))
    yield "joined into proteins of 30,000", file("long.faa", _fasta(_pieces(residues, 30_000)))

    samples = {f"s{n}.faa": _fasta(sequences[n : n + 10]).encode() for n in range(0, len(sequences), 10)}
    for name, text in samples.items():
        file(f"samples/{name}", text)
    yield "a folder, ten to a file", folder / "samples"
    yield "the same as zip", file("samples.zip", _zip(samples))
    yield "the same as tar.gz", file("samples.tar.gz", _tar(samples))

    genes = [f"ATG{each.translate(_CODONS)}TAA" for each in sequences]
    contigs = [genes[n : n + _GENES_IN_A_CONTIG] for n in range(0, len(genes), _GENES_IN_A_CONTIG)]
    yield "genes", file("genes.ffn", _fasta(genes))
    yield "GenBank", file("genome.gbk", "".join(_flat_file(n, own, False) for n, own in enumerate(contigs)))
    yield "EMBL", file("genome.embl", "".join(_flat_file(n, own, True) for n, own in enumerate(contigs)))
    yield (
        "GenBank, a gene to an entry",
        file("genes.gbk", "".join(_flat_file(n, [g], False) for n, g in enumerate(genes))),
    )
    yield "GFF3", file("genome.gff", _gff(contigs))
    yield "contigs", file("genome.fna", _fasta([_laid_out(own)[0] for own in contigs]))


def with_many_families(entries: list[Entry], count: int) -> list[Entry]:
    """Each family becomes this many."""
    return [e._replace(label=";".join(f"{min(e.families)}_{n}" for n in range(count))) for e in entries]


def _pieces(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]


def _fasta(sequences: list[str], description: str = "") -> str:
    lines = ("\n".join(_pieces(sequence, 60)) for sequence in sequences)
    return "".join(f">p{number}{description}\n{text}\n" for number, text in enumerate(lines))


def _numbered(sequence: str) -> str:
    lines = (" ".join(_pieces(line, 10)) for line in _pieces(sequence.lower(), 60))
    return "".join(f"{60 * number + 1:>9} {line}\n" for number, line in enumerate(lines))


def _numbered_fasta(sequences: list[str]) -> str:
    return "".join(f">p{number}\n{_numbered(sequence)}" for number, sequence in enumerate(sequences))


def _zip(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def _tar(files: dict[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def _laid_out(genes: list[str]) -> tuple[str, list[tuple[int, int, bool]]]:
    """A contig, and each gene's start, end and whether it is on the far strand."""
    spacer = "TTAATTAAGGAGGTAATTA"
    ends = np.cumsum([len(spacer) + len(gene) for gene in genes]).tolist()
    places = [
        (end - len(gene) + 1, end, n % 7 > 3) for n, (gene, end) in enumerate(zip(genes, ends, strict=True))
    ]
    pieces = (
        reverse_complement(gene) if far else gene for gene, (*_, far) in zip(genes, places, strict=True)
    )
    return spacer + spacer.join(pieces), places


def _flat_file(number: int, genes: list[str], embl: bool) -> str:
    bases, places = _laid_out(genes)
    features = "".join(
        f"{kind:<16}{f'complement({start}..{end})' if far else f'{start}..{end}'}\n"
        f'{"":16}/locus_tag="c{number}_{start}"\n{"":16}/product="hypothetical protein"\n'
        for start, end, far in places
        for kind in ("gene", "CDS")
    )
    if embl:
        lines = (f"     {' '.join(_pieces(line, 10)):<66}{len(bases):>9}\n" for line in _pieces(bases, 60))
        return (
            f"ID   c{number}; SV 1; linear; genomic DNA; STD; PRO; {len(bases)} BP.\n"
            f"FH   Key             Location/Qualifiers\n{indent(features, 'FT   ')}"
            f"SQ   Sequence {len(bases)} BP;\n{''.join(lines)}//\n"
        )
    return (
        f"LOCUS       c{number} {len(bases)} bp    DNA     linear\nFEATURES             Location/Qualifiers\n"
        f"{indent(features, '     ')}ORIGIN\n{_numbered(bases)}//\n"
    )


def _gff(contigs: list[list[str]]) -> str:
    laid = list(map(_laid_out, contigs))
    rows = (
        f"p{number}\t.\t{kind}\t{start}\t{end}\t.\t{'+-'[far]}\t0\tID={kind}{number}_{start};product=protein\n"
        for number, (_, places) in enumerate(laid)
        for start, end, far in places
        for kind in ("gene", "CDS")
    )
    return f"##gff-version 3\n{''.join(rows)}##FASTA\n{_fasta([bases for bases, _ in laid])}"
