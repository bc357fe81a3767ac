"""From paths to sources, each of a kind that its content tells."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from classifier.core.references import Layout
from classifier.errors import InputError
from classifier.reading import bundles, hmms, limits, streams, wrong_formats
from classifier.reading.choices import naming, note
from classifier.reading.copies import Copies
from classifier.reading.labels import tidy_text
from classifier.reading.references import columns, families, tables, tools, workbooks
from classifier.reading.references.fasta_files import holds_genes
from classifier.reading.references.tables import Table
from classifier.reading.unpacking import walk

Kind = Literal[
    "proteins", "genes", "stockholm", "uniprot", "profiles", "sequences",
    "labels", "families", "mapping", "ontology", "entries",
]  # fmt: skip
Role = Literal["labels", "families"] | None


class Source(NamedTuple):
    name: str
    path: Path
    kind: Kind
    blocks: Iterable[str] = ()
    table: Table = Table.of((), ())
    sheet: str = ""


def open_sources(
    path: Path, role: Role, layout: Layout, stack: ExitStack, report: list[str]
) -> Iterator[Source]:
    """A table stays open as long as `stack`; any other source must be read before the next is asked for."""
    name = name_of(path)
    with naming(name):
        files = _files(path, stack)
    if len(files) == 1 and not path.is_dir():
        yield from _open(name, files[0][1], role, layout, stack)
        return
    passed = []
    for inner, file in files:
        if _is_source(inner, file, role, layout):
            yield from _open(inner, file, role, layout, stack)
        else:
            passed.append(inner)
    if len(passed) == len(files):
        raise InputError(f"{name}: It holds no sequences, profiles or tables of labels.")
    note(report, f"Files in {name} that were passed over", passed)


def name_of(path: Path) -> str:
    return (
        "standard input" if str(path) == "-" else tidy_text((path.resolve() if path.is_dir() else path).name)
    )


def _files(path: Path, stack: ExitStack) -> list[tuple[str, Path]]:
    """With their names. A file's kind takes several looks, so pipes and archives are copied out."""
    if path.is_dir():
        return [(tidy_text(str(file.relative_to(path))), file) for file in walk(path)]
    copies = Copies(stack, None, _check_size)
    if str(path) == "-":
        path = copies.add(sys.stdin.buffer)
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = copies.add(pipe)
    with path.open("rb") as file, streams.refusing_damage():
        stream = streams.decompressed(file, limits.MAX_REFERENCE_BYTES)
        if workbooks.is_workbook(path) or not streams.is_archive(stream):
            return [("", path)]
        return sorted(
            (tidy_text(name), copies.add(member)) for name, member in bundles.members(stream) if member
        )


def _check_size(_: int, total: int) -> None:
    if total > limits.MAX_REFERENCE_BYTES:
        raise streams.too_large(limits.MAX_REFERENCE_BYTES)


def _is_source(name: str, path: Path, role: Role, layout: Layout) -> bool:
    """A database's folder also holds notes and indexes. A damaged file of sequences is no such thing."""
    if re.search(r"_fasta_\w+_(?:variant|knockout|overexpression)_model", name):
        return False  # CARD's susceptible wild types.
    if re.search(r"(?i)\.(?:faa?|fas|fasta|fsa|fna|ffn|sto|hmm)(?:\.(?:gz|bz2|xz|zst))?$", name):
        return path.stat().st_size > 0
    try:
        with ExitStack() as stack:
            sources = list(_open(name, path, role, layout, stack))
    except InputError:
        return False
    meant = bool(role) or bool(re.search(r"(?i)(?:^|/)labels?\.[^/]*$|_cluster\.tsv$", name))
    return meant or any(s.kind != "labels" or _names_families(s.table, layout) for s in sources)


def _names_families(table: Table, layout: Layout) -> bool:
    asked = bool(layout.family_column) and layout.family_column in table.header
    return asked or bool(
        table.tool or (table.has("id") and columns.rivals(table, ())) or table.header[:1] == ("Orthogroup",)
    )


def _open(name: str, path: Path, role: Role, layout: Layout, stack: ExitStack) -> Iterator[Source]:
    with ExitStack() as own:
        with naming(name):
            if workbooks.is_workbook(path):
                sources = _sheets(name, path, role, layout)
            elif not role and hmms.is_library(path):
                sources = [Source(name, path, "profiles")]
            else:
                blocks = streams.read_text(own.enter_context(path.open("rb")), limits.MAX_REFERENCE_BYTES)
                sources = [_of_text(name, path, blocks, role, layout)]
        if sources[0].kind == "labels":
            stack.push(own.pop_all())
        yield from sources


def _sheets(name: str, path: Path, role: Role, layout: Layout) -> list[Source]:
    sheets = workbooks.read_sheets(path, layout)
    sources = [
        _of_table(f"{name}, sheet {title!r}", path, table, role)._replace(sheet=title)
        for title, table in sheets.items()
    ]
    if role == "labels" and any(source.table.has("id") for source in sources):
        return [s._replace(kind="families") if families.describes_families(s.table) else s for s in sources]
    # Beside sheets of sequences or of families, a sheet with no column for families is a sheet of notes.
    named = [s for s in sources if s.table.has("sequence") or columns.rivals(s.table, ()) or s.table.tool]
    return named if named and (role == "families" or any(s.kind == "sequences" for s in named)) else sources


def _of_text(name: str, path: Path, blocks: Iterator[str], role: Role, layout: Layout) -> Source:
    head = next((block for block in blocks if block.strip()), "")
    if not head:
        raise InputError("The file is empty.")
    blocks, start = chain([head], blocks), head.lstrip()
    if table := tools.from_text(head, blocks):
        return Source(name, path, "labels", table=table)
    kinds: dict[Kind, object] = {
        "mapping": families.is_go_mapping(start),
        "ontology": start.startswith("format-version:"),
        "entries": start.startswith("ENTRY_AC\t"),
        "stockholm": not role and start.startswith("# STOCKHOLM"),
        "uniprot": not role and re.match(r"ID   .* AA\.", start),
    }
    if kind := next((kind for kind, fits in kinds.items() if fits), None):
        return Source(name, path, kind, blocks)
    if not role:
        wrong_formats.refuse_other_than_fasta(head)
        if _is_fasta(head):
            return Source(name, path, "genes" if holds_genes(head) else "proteins", blocks)
    return _of_table(name, path, tables.read_table(blocks, layout), role)


def _is_fasta(head: str) -> bool:
    """A table's ids may begin with the mark too, but then its header stands above them."""
    mark = re.search(r'(?m)^(?:[^\S\n]*+|")>', head)
    return mark is not None and not any(map(tables.is_header, head[: mark.start()].splitlines()[:30]))


def _of_table(name: str, path: Path, table: Table, role: Role) -> Source:
    table = tools.recognised(families.with_known_header(table))
    kind: Kind = role or "labels"
    if not role and table.has("sequence"):
        kind = "sequences"
    elif not role and families.describes_families(table):
        kind = "families"
    return Source(name, path, kind, table=table)
