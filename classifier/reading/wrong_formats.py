"""Files that are brought by mistake, told by how they begin, with what to do instead."""

import re

from classifier.errors import InputError


class EmptyInput(InputError):
    """The file is sound, but has no protein in it."""


_PLAIN_TEXT = "Save it as plain text."
_UNPACK = "Unpack it, and give the file inside."
_EXPORT = "Export its proteins as FASTA."

_BINARY = [
    (rb"\{\\rtf", "rich text (RTF)", f"{_PLAIN_TEXT} In TextEdit, choose Format > Make Plain Text."),
    (rb"%PDF-", "a PDF document", "Copy the sequences into a plain text file."),
    (rb"\xd0\xcf\x11\xe0", "a Word or Excel document", _PLAIN_TEXT),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4", _UNPACK),
    (rb"LZIP\x01|\x1f\x9d|\x5d\0\0", "compressed with lzip, lzma or compress", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image", "Give the sequences as text."),
    (rb"BAM\x01|CRAM[\x02\x03]", "aligned reads (BAM or CRAM)", "Assemble them, and give the contigs."),
    (rb"ABIF\0", "a sequencing trace (AB1)", "Export its sequence as FASTA."),
    (rb"\t\0\0\0\x0eSnapGene", "a SnapGene document", _EXPORT),
    (rb"\0\x05\x16\x07", "macOS's metadata for another file", "Give the file whose name lacks the '._'."),
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "UTF-32 text", "Save it as UTF-8."),
    (rb"\0?(?:[\t-~]\0){8}", "UTF-16 text without a byte-order mark", "Save it as UTF-8."),
]

_NOT_FASTA = [
    (r"@.*\n+[A-Za-z.]+\n+\+", "FASTQ (sequencing reads)", "Assemble the reads, and give the contigs."),
    (r"@(?:HD|SQ)\t", "aligned reads (SAM)", "Assemble them, and give the contigs."),
    (r"LOCUS {2,}\S", "a GenBank record", f"{_EXPORT} NCBI calls that 'FASTA Protein'."),
    (r"ID {3}\S", "an EMBL or UniProt flat file", _EXPORT),
    (r"##gff-version", "a GFF annotation", "Give the proteins (often the .faa file beside it)."),
    (r"##fileformat=VCF", "a list of variants (VCF)", "Give protein sequences as FASTA."),
    (
        r"# STOCKHOLM|CLUSTAL |#NEXUS|!!AA_MULTIPLE",
        "an alignment (Stockholm, Clustal, NEXUS or MSF)",
        _EXPORT,
    ),
    (r">Feature \S.*\n[<>]?\d+\t", "a feature table (.tbl)", "Give the GenBank file or the proteins."),
    (r">(?:P1|F1);.*\n", "in PIR format", _EXPORT),
    (r"T?BLAST[NPX] \d", "a BLAST report", "Download the sequences as FASTA."),
    (r"HMMER\d/", "a set of HMMER profiles", "Give protein sequences as FASTA."),
    (r"HEADER {4}|ATOM {2,}\d|data_\w+\n#", "a structure (PDB or mmCIF)", "Download its sequence as FASTA."),
    (r"version https://git-lfs", "a Git LFS pointer", "Fetch the real file with 'git lfs pull'."),
    (r"(?i:<!doctype html|<html|<head|<body|<pre)", "a web page (HTML)", "Download the FASTA file itself."),
    (r"<\?xml", "XML", _EXPORT),
    (r'\[?\s*\{\s*"', "JSON", _EXPORT),
]


def refuse_binary(head: bytes) -> None:
    for signature, kind, remedy in _BINARY:
        if re.match(signature, head):
            raise InputError(f"The file is {kind}. {remedy}")


def refuse_other_than_fasta(head: str) -> None:
    head = head.lstrip()[:100_000]
    for signature, kind, remedy in _NOT_FASTA:
        if re.match(signature, head):
            raise InputError(f"The file is {kind}, not protein FASTA. {remedy}")
