"""Reads a reference from any mix of sources, and reports what was merged or left out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from classifier.core.references import Family, Layout, Reference
from classifier.errors import InputError
from classifier.reading import limits, sources, streams, tables, wrong_formats
from classifier.reading.labels import LabelRow, read_families, read_label_rows, with_ancestors
from classifier.reading.merging import apply_labels, join_by_position, merge
from classifier.reading.sources import Entry
from classifier.reading.tables import Table

Kind = Literal["fasta", "stockholm", "uniprot", "sequences", "labels", "families"]


class _File(NamedTuple):
    path: Path
    kind: Kind
    blocks: Iterable[str] = ()
    table: Table = Table({}, iter(()))


def read_reference(
    paths: Sequence[Path],
    *,
    labels: Path | None = None,
    families: Path | None = None,
    layout: Layout | None = None,
) -> Reference:
    """Each file's kind is told by its content, so tables of labels and names may stand among `paths` too."""
    named: dict[str, Family] = {}
    report: list[str] = []
    with ExitStack() as stack:
        files = [_open(path, stack) for path in paths]
        files += [_open(labels, stack, "labels")] if labels else []
        files += [_open(families, stack, "families")] if families else []
        label_files = [file for file in files if file.kind == "labels"]
        rows: list[LabelRow] = []
        for file in label_files:
            with _naming(file.path):
                rows += read_label_rows(file.table, named)
        entries: list[Entry] = []
        by_position = False
        for file in files:
            with _naming(file.path):
                if file.kind == "families":
                    named |= {family.id: family for family in read_families(file.table)}
                elif file.kind != "labels":
                    by_position = file.kind == "sequences" and len(file.table.columns) == 1
                    entries += _within_limits(
                        _entries(file, named, report, labelled=not label_files), entries
                    )
    if not entries:
        raise InputError(
            "The reference holds no sequences. Give a FASTA file, or a table with a 'sequence' column."
        )
    if label_files:
        with _naming(*(file.path for file in label_files)):
            entries = join_by_position(entries, rows) if by_position else apply_labels(entries, rows, report)
    proteins = merge(entries, report)
    present = {label.family for protein in proteins for label in protein.labels}
    if families and not present & named.keys():
        report.append(f"{families.name} names none of the reference's families.")
    return Reference(proteins, with_ancestors(present, named), report)


@contextmanager
def _naming(*paths: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{', '.join(path.name for path in paths)}: {error}") from None


def _open(path: Path, stack: ExitStack, kind: Kind | None = None) -> _File:
    with _naming(path):
        if tables.is_workbook(path):
            table = tables.read_workbook(path)
            return _File(path, kind or _kind_of_table(table), table=table)
        blocks = streams.read_text(stack.enter_context(path.open("rb")), limits.MAX_REFERENCE_BYTES)
        head = next((block for block in blocks if block.strip()), "")
        if not head:
            raise InputError("The file is empty.")
        blocks = chain([head], blocks)
        if not kind:
            if head.lstrip().startswith("# STOCKHOLM"):
                return _File(path, "stockholm", blocks)
            if re.match(r"\s*ID   .* AA\.", head):
                return _File(path, "uniprot", blocks)
            wrong_formats.refuse_other_than_fasta(head)
            if _is_fasta(head):
                return _File(path, "fasta", blocks)
        table = tables.read_table(blocks)
        return _File(path, kind or _kind_of_table(table), table=table)


def _is_fasta(head: str) -> bool:
    """A table's ids may begin with the mark too, but then its header stands above them."""
    mark = re.search(r'(?m)^(?:[^\S\n]*+|")>', head)
    return mark is not None and not any(
        delimiter in line and tables.read_table([line]).columns
        for line in head[: mark.start()].replace('"', "").splitlines()[:30]
        for delimiter in "\t,;"
    )


def _kind_of_table(table: Table) -> Kind:
    if table.has("sequence"):
        return "sequences"
    if table.has("id", "family"):
        return "labels"
    if table.has("family"):
        return "families"
    raise InputError(
        "The file is none of the known sources: FASTA, Stockholm, UniProt's flat file, or a table whose "
        "header has the column 'sequence', or 'id' and 'family'."
    )


def _entries(file: _File, named: dict[str, Family], report: list[str], *, labelled: bool) -> Iterator[Entry]:
    match file.kind:
        case "fasta":
            return sources.from_fasta(file.blocks, named, report, labelled=labelled)
        case "stockholm":
            return sources.from_stockholm(file.blocks, named)
        case "uniprot":
            return sources.from_uniprot_text(file.blocks, named)
    return sources.from_table(file.table, named)


def _within_limits(entries: Iterator[Entry], earlier: list[Entry]) -> Iterator[Entry]:
    residues = sum(len(entry.sequence) for entry in earlier)
    for count, entry in enumerate(entries, len(earlier) + 1):
        residues += len(entry.sequence)
        if count > limits.MAX_REFERENCE_PROTEINS or residues > limits.MAX_REFERENCE_RESIDUES:
            raise InputError(
                f"The reference passes the limit of {limits.MAX_REFERENCE_PROTEINS:,} proteins or "
                f"{limits.MAX_REFERENCE_RESIDUES:,} residues. Keep fewer members of each family."
            )
        yield entry
