"""Joins proteins with their labels, merges duplicates, and reports each kind of case once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import islice

from classifier.core.references import Label, Protein
from classifier.errors import InputError
from classifier.reading.labels import LabelRow, check_fit
from classifier.reading.sources import FRAGMENT, Entry


def apply_labels(entries: list[Entry], rows: list[LabelRow], report: list[str]) -> list[Entry]:
    """Give each entry the labels of the rows with its id, or with a part of sp|P0A7V8|RS4_ECOLI."""
    rows_by_id = defaultdict(list)
    for row in rows:
        rows_by_id[row.id].append(row)
    used = set()
    labelled = []
    for entry in entries:
        name = entry.id
        if name not in rows_by_id and name.startswith(("sp|", "tr|")):
            name = next((part for part in name.split("|")[1:] if part and part in rows_by_id), name)
        used.add(name)
        labelled.append(_labelled(entry, rows_by_id.get(name, [])))
    unknown = [row.id for row in rows if row.id not in used]
    if len(unknown) == len(rows):
        found = f"Its ids look like {_examples(unknown)}" if rows else "It has no rows"
        raise InputError(
            f"No id of the table is in the reference. {found}; the reference's ids look like "
            f"{_examples(entry.id for entry in entries)}. The table needs the columns 'id' and 'family'."
        )
    _note(report, "Rows of labels ignored, as their id is not in the reference", unknown)
    return labelled


def join_by_position(entries: list[Entry], rows: list[LabelRow]) -> list[Entry]:
    """The paper's set has its sequences in one file, and their ids and families, row by row, in another."""
    if len(entries) != len(rows):
        raise InputError(
            f"Sequences without ids are joined with their labels row by row, but there are {len(entries):,} "
            f"sequences and {len(rows):,} rows of labels."
        )
    return [
        _labelled(entry._replace(id=row.id or entry.id), [row])
        for entry, row in zip(entries, rows, strict=True)
    ]


def _labelled(entry: Entry, rows: list[LabelRow]) -> Entry:
    labels: tuple[Label, ...] = ()
    for row in rows:
        labels += row.labels
        check_fit(row, entry.sequence)
    notes = tuple(dict(note for row in rows for note in row.annotations).items())
    return Entry(entry.id, entry.sequence, labels, entry.fault, notes, any(row.non_member for row in rows))


def merge(entries: list[Entry], report: list[str]) -> list[Protein]:
    """Identical sequences become one protein, with the first one's id and the labels of all."""
    proteins: dict[str, Protein] = {}
    left_out = defaultdict(list)
    merged, conflicting = [], []
    for name, sequence, labels, fault, notes, non_member in entries:
        if not sequence or not (labels or non_member):
            left_out[_reason(fault)].append(name)
            continue
        if twin := proteins.get(sequence):
            merged.append(f"{name} = {twin.id}")
            if set(twin.families) != {label.family for label in labels}:
                conflicting.append(f"{name} ({_joined(labels)}) = {twin.id} ({_joined(twin.labels)})")
            name, labels, notes = twin.id, twin.labels + labels, twin.annotations or notes
        proteins[sequence] = Protein(name, sequence, _distinct(labels) if len(labels) > 1 else labels, notes)
    non_members = [protein.id for protein in proteins.values() if not protein.labels]
    if len(non_members) == len(proteins):
        left_out[_reason("")] += non_members
        reasons = "; ".join(f"{len(names):,} {reason}" for reason, names in left_out.items())
        remedy = (
            " Write the family as each header's second word ('>P0A7V8 PF00163'), or give a table of labels "
            "(--labels) with the columns 'id' and 'family'."
        )
        unlabelled = _reason("") in left_out
        raise InputError(f"No protein of the reference can be used: {reasons}.{remedy if unlabelled else ''}")
    for reason, names in left_out.items():
        _note(report, f"Proteins left out {reason}", names)
    _note(report, "Proteins labelled '-', kept as known non-members of every family", non_members)
    _note(report, "Duplicate sequences, merged under the first id", merged)
    _note(report, "Conflicting labels on identical sequences, all of which were kept", conflicting)
    _note_look_alikes(proteins.values(), report)
    return list(proteins.values())


def _reason(fault: str) -> str:
    if not fault:
        return "with no family"
    if fault == FRAGMENT:
        return "as fragments"
    return "as too short or too long" if fault.startswith("too ") else "with no readable sequence"


def _distinct(labels: tuple[Label, ...]) -> tuple[Label, ...]:
    """Drop repeats, and a family's label without coordinates where another has them."""
    placed = {label.family for label in labels if label.end}
    return tuple(dict.fromkeys(label for label in labels if label.end or label.family not in placed))


def _joined(labels: tuple[Label, ...]) -> str:
    return ";".join(dict.fromkeys(label.family for label in labels[:10]))


def _note_look_alikes(proteins: Collection[Protein], report: list[str]) -> None:
    ids = Counter(protein.id for protein in proteins)
    repeated = [name for name, count in ids.items() if count > 1]
    _note(report, "Duplicate ids of different sequences, all of which were kept", repeated)
    spellings = defaultdict(list)
    sizes = Counter(label.family for protein in proteins for label in protein.labels)
    if len(sizes) > 20 and sizes.total() < 1.1 * len(sizes):
        report.append(
            f"Nearly every family has one member. Check that these are families: {_examples(sizes)}"
        )
    for family in sizes:
        spellings[family.casefold()].append(family)
    alike = [" and ".join(names) for names in spellings.values() if len(names) > 1]
    _note(report, "Families that differ only in letter case, and were kept apart", alike)


def _note(report: list[str], what: str, cases: list[str]) -> None:
    if cases:
        report.append(f"{what}: {len(cases):,} ({_examples(cases)}).")


def _examples(cases: Iterable[str]) -> str:
    first = [case[:120] or "(empty)" for case in islice(cases, 4)]
    return ", ".join(first[:3] + ["..."] * (len(first) > 3))
