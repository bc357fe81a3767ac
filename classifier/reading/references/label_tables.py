"""Gives proteins the families that tables name for them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from classifier.core.references import Choice, Label, Layout, Origin, Reference
from classifier.errors import InputError
from classifier.reading.choices import UnclearError, examples, naming, note
from classifier.reading.labels import protein_id, tidy_text
from classifier.reading.references import columns, names, tools
from classifier.reading.references.annotations import combined
from classifier.reading.references.entries import NO_ID, Entry, Fields, check_fit, family_examples
from classifier.reading.references.file_names import stem
from classifier.reading.references.files import Source
from classifier.reading.references.ids import Ids
from classifier.reading.references.joined import split_joined
from classifier.reading.references.tables import Table
from classifier.reading.references.workbooks import sheet_choice


class _Read(NamedTuple):
    rows: list[Entry]  # Without sequences. In a table with a column for each genome, `alias` is its title.
    lines: list[int]
    origin: Origin


def apply_tables(
    sources: list[Source], entries: list[Entry], homes: list[str], layout: Layout, found: Reference
) -> list[Entry]:
    """The entries with the tables' labels in place of their own. `homes` has the name of each one's file.

    Those of a model have none, and keep their labels unless a table gives others.
    """
    by_position = all(entry.alias == NO_ID for entry in entries)
    ids = Ids(entries)
    given: dict[int, Entry] = {}
    unknown: list[str] = []
    for source, read in _read_all(sources, layout, ids, found):
        if by_position and not any(ids.find(row.id) for row in read.rows[:100]):
            entries = _named_by_position(entries, read.rows)
            owners: list[Sequence[int]] = [[number] for number in range(len(entries))]
        else:
            with naming(source.name):
                owners = [_meant(row, ids.find(row.id), entries, homes) for row in read.rows]
        own: dict[int, Entry] = {}
        for row, line, numbers in zip(read.rows, read.lines, owners, strict=True):
            unknown += [] if numbers else [row.id]
            for number in numbers:
                if row.labels and row.labels[-1].end:
                    with naming(f"{source.name}: Line {line}"):
                        check_fit(row.labels, entries[number])
                own[number] = _both(own[number], row) if number in own else row
        if source.sheet:
            _refuse_other_version(source, sources, own, given)
        given |= {
            number: _both(given[number], row) if number in given else row for number, row in own.items()
        }
        found.origins.append(read.origin)
    if not given:
        theirs = f"Its ids look like {examples(unknown)}" if any(unknown) else "It has no ids"
        raise UnclearError(
            f"{sources[0].name}: No id of the table is in the reference. {theirs}; the reference's ids look "
            f"like {examples(entry.id for entry in entries)}. The table needs the columns 'id' and 'family'."
        )
    note(found.report, "Rows of labels ignored, as their id is not in the reference", unknown)
    changed = [entries[n].id for n, row in given.items() if not homes[n] and (row.labels or row.non_member)]
    note(found.report, "Proteins of the model that took the table's labels", changed)
    return [_relabelled(entry, given.get(n), bool(homes[n])) for n, entry in enumerate(entries)]


def _meant(row: Entry, owners: Sequence[int], entries: list[Entry], homes: list[str]) -> Sequence[int]:
    """Genomes may number their genes alike, and a new file may use the ids of a model."""
    if len(owners) < 2:
        return owners
    if row.alias and len({entries[number].sequence for number in owners}) > 1:
        if own := [number for number in owners if stem(homes[number]) == row.alias]:
            return own
        raise InputError(
            f"Several proteins have the id {row.id!r}, and no file is named for its column, {row.alias!r}. "
            "Give each genome's proteins in a file of that name."
        )
    return [number for number in owners if homes[number]] or owners


def _relabelled(entry: Entry, row: Entry | None, is_new: bool) -> Entry:
    name, sequence, labels, fault, notes, non_member, _ = entry
    if row:
        notes = combined([row.annotations, notes]) if notes else row.annotations
    if row and (row.labels or row.non_member):
        labels, non_member = row.labels, row.non_member
    elif is_new:
        labels, non_member = (), False
    return Entry(name, sequence, labels, fault, notes, non_member)


def _read_all(
    sources: list[Source], layout: Layout, ids: Ids, found: Reference
) -> Iterator[tuple[Source, _Read]]:
    """A sheet of notes beside a sheet of labels is passed over, and the report says so."""
    passed: list[tuple[Source, UnclearError]] = []
    used = set()
    for source in sources:
        try:
            with naming(source.name):
                read = _read(source, layout, ids, found)
            if source.sheet and not any(ids.find(row.id) for row in read.rows) and len(sources) > 1:
                raise UnclearError(f"{source.name}: No id of the table is in the reference.")
        except UnclearError as error:
            if not source.sheet:
                raise
            passed.append((source, error))
        else:
            used.add(source.path)
            yield source, read
    passed.sort(key=lambda pair: not pair[1].choices)
    for source, refusal in passed:
        if source.path not in used or (columns.rivals(source.table, ()) and refusal.choices):
            raise refusal
        found.report.append(f"{source.name} was passed over: it has no labels for these proteins.")


def _read(source: Source, layout: Layout, ids: Ids, found: Reference) -> _Read:
    table, settled, extra = tools.convert(source.table, layout, ids)
    table, chosen = columns.choose(table, settled, ids)
    titles = table.header or (("", "", "start", "end") if columns.are_coordinates(table) else ())
    taken = [*chosen.ids, *names.places(titles, "sequence")]
    wide = chosen.listed and len(chosen.ids) > 1
    fields = Fields(() if wide else titles, chosen.family, taken, found, table.tool)
    genomes = {place: table.title(place) for place in chosen.ids} if wide else {}
    rows, lines = [], []
    for line, cells in table.rows:
        try:
            labels, notes, non_member = fields.read(cells)
        except InputError as error:
            raise InputError(f"Line {line}: {error}") from None
        if chosen.clusters and labels:  # An id may hold any mark.
            labels = (Label(tidy_text(cells[chosen.family]).replace(";", "_")),)
        for place in range(len(cells)) if chosen.whole_rows else chosen.ids:
            if place >= len(cells) or not (cell := cells[place]):
                continue
            for name in columns.members(cell) if chosen.listed else [cell]:
                rows.append(
                    Entry(protein_id(name), "", labels, "", notes, non_member, genomes.get(place, ""))
                )
                lines.append(line)
    if not chosen.clusters and table.tool != "CD-HIT":
        texts = {label.family for row in rows for label in row.labels}
        split_joined(rows, texts, layout.family_separator, found)
    summary = describe(table, chosen.ids, chosen.family, rows) + extra + fields.extras
    return _Read(rows, lines, Origin(source.name, summary, offers(table, chosen.ids, chosen.family)))


def describe(table: Table, ids: tuple[int, ...], family: int | None, entries: list[Entry]) -> str:
    def called(place: int) -> str:
        return f"column {title}" if (title := table.title(place)).isdecimal() else f"the column {title!r}"

    said = [f"{table.tool}'s table"] if table.tool else []
    if ids:
        said.append(f"ids from {called(ids[0])}" + (f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""))
    if family is not None:
        others = [repr(table.title(place)) for place in columns.rivals(table, [*ids, family])]
        instead = f", not {' or '.join(others[:3])}" if others else ""
        said.append(f"families from {called(family)}{instead} ({family_examples(entries)})")
    return ", ".join(said) or "sequences alone"


def offers(table: Table, ids: tuple[int, ...], family: int | None) -> tuple[Choice, ...]:
    """The columns that a preview lets one choose from."""
    if table.tool in ("HMMER", "InterProScan", "CD-HIT") or len(ids) > 1 or family is None:
        return ()
    unfit = names.places(table.header, "start", "end", "fragment") + names.places(table.header, "sequence")
    places = [
        p for p in range(table.width) if p not in unfit and (not table.header or table.header[p] or p in ids)
    ]
    return (
        *columns.choices(table, "id_column", [place for place in places if place != family], ids),
        *columns.choices(table, "family_column", [place for place in places if place not in ids], [family]),
    )


def _both(first: Entry, second: Entry) -> Entry:
    notes = combined([first.annotations, second.annotations]) if second.annotations else first.annotations
    return Entry(first.id, "", first.labels + second.labels, "", notes, first.non_member or second.non_member)


def _named_by_position(entries: list[Entry], rows: list[Entry]) -> list[Entry]:
    """The paper's set has its sequences in one file, and their ids and families, row by row, in another."""
    if len(entries) != len(rows):
        raise InputError(
            f"Sequences without ids are joined with their labels row by row, but there are {len(entries):,} "
            f"sequences and {len(rows):,} rows of labels."
        )
    return [entry._replace(id=row.id or entry.id) for entry, row in zip(entries, rows, strict=True)]


def _refuse_other_version(
    source: Source, sources: list[Source], own: dict[int, Entry], given: dict[int, Entry]
) -> None:
    """Sheets add up, unless one labels the same proteins again, and differently."""
    again = own.keys() & given.keys()
    differs = any({*own[number].labels} != {*given[number].labels} for number in again)
    if differs and 2 * len(again) > len(own):
        sheets = (sheet_choice(other.sheet, other.table) for other in sources if other.path == source.path)
        raise UnclearError(f"{source.name} gives other families to the proteins of an earlier sheet.", sheets)
