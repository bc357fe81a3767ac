"""Biopython's records and sequences, and strings, read as their files would be."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from classifier.core.options import Options
from classifier.core.records import Record
from classifier.reading.fasta import make_record
from classifier.reading.residues import looks_like_nucleotides

_JUDGED = 10_000  # Letters.


def are_proteins(first: Any, options: Options) -> bool:
    """Proteins stream through. Anything else is judged as a whole, like a file."""
    if options.input_type:
        return options.input_type == "proteins"
    return not _is_annotated(first) and not looks_like_nucleotides(_letters(first)[:_JUDGED])


def as_records(objects: Iterable[Any]) -> Iterator[Record]:
    return (
        make_record(number, _header(number, each), _letters(each)) for number, each in enumerate(objects, 1)
    )


def write_nucleotides(first: Any, rest: Iterable[Any], file: IO[bytes]) -> None:
    """As GenBank if they have their own genes, and otherwise as FASTA. The file is left at its start."""
    text = io.TextIOWrapper(file, "utf-8", "replace")
    if _is_annotated(first):
        from Bio import SeqIO

        SeqIO.write(chain([first], rest), text, "genbank")
    else:
        for number, each in enumerate(chain([first], rest), 1):
            text.write(f">{' '.join(_header(number, each).split())}\n{_letters(each)}\n")
    text.detach().seek(0)


def _is_annotated(record: Any) -> bool:
    molecule = str(getattr(record, "annotations", {}).get("molecule_type", ""))
    return "NA" in molecule and bool(record.features)


def _header(number: int, record: Any) -> str:
    if not hasattr(record, "seq"):
        return f"sequence_{number}"
    # Biopython repeats the id in the description of a FASTA record, and has stand-ins for both.
    name = "" if record.id in (None, "<unknown id>") else record.id
    description = record.description.removeprefix("<unknown description>")
    return (description if description.split()[:1] == [name] else f"{name} {description}") if name else ""


def _letters(record: Any) -> str:
    return str(record.seq or "") if hasattr(record, "seq") else str(record)
