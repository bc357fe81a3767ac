"""Merges duplicates, and reports each kind of case once."""

from collections import Counter, defaultdict
from collections.abc import Collection

from classifier.core.references import Label, Protein
from classifier.errors import InputError
from classifier.reading.choices import examples, note
from classifier.reading.references.annotations import combined
from classifier.reading.references.entries import Entry

_UNLABELLED = "with no family"


def merge(entries: list[Entry], report: list[str]) -> list[Protein]:
    """Identical sequences become one protein, with the first one's id and the labels of all."""
    proteins: dict[str, Protein] = {}
    left_out = defaultdict(list)
    merged, conflicting = [], []
    for name, sequence, labels, fault, notes, non_member, _ in entries:
        if fault or not (labels or non_member):
            left_out[fault or _UNLABELLED].append(name)
            continue
        if twin := proteins.get(sequence):
            if name != twin.id:  # A fusion may have a record for each of its parts.
                merged.append(f"{name} = {twin.id}")
            if set(twin.families) != {label.family for label in labels}:
                conflicting.append(f"{name} ({_joined(labels)}) = {twin.id} ({_joined(twin.labels)})")
            name, labels, notes = twin.id, twin.labels + labels, combined([twin.annotations, notes])
        proteins[sequence] = Protein(name, sequence, _distinct(labels) if len(labels) > 1 else labels, notes)
    for reason, names in left_out.items():
        note(report, f"Proteins left out {reason}", names)
    non_members = [protein.id for protein in proteins.values() if not protein.labels]
    note(report, "Proteins labelled '-', kept as known non-members of every family", non_members)
    note(report, "Duplicate sequences, merged under the first id", merged)
    note(report, "Conflicting labels on identical sequences, all of which were kept", conflicting)
    _note_look_alikes(proteins.values(), report)
    return list(proteins.values())


def unusable(entries: list[Entry]) -> InputError:
    reasons = Counter(entry.fault or _UNLABELLED for entry in entries)
    remedy = (
        " Write the family as each header's second word ('>P0A7V8 PF00163'), or give a table of labels "
        "(--labels) with the columns 'id' and 'family'."
    )
    counts = "; ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    return InputError(f"No protein can be used: {counts}.{remedy if _UNLABELLED in reasons else ''}")


def _distinct(labels: tuple[Label, ...]) -> tuple[Label, ...]:
    """Drop repeats, and a family's label without coordinates where another has them."""
    placed = {label.family for label in labels if label.end}
    return tuple(dict.fromkeys(label for label in labels if label.end or label.family not in placed))


def _joined(labels: tuple[Label, ...]) -> str:
    return ";".join(dict.fromkeys(label.family for label in labels[:10])) or "-"


def _note_look_alikes(proteins: Collection[Protein], report: list[str]) -> None:
    ids = Counter(protein.id for protein in proteins)
    repeated = [name for name, count in ids.items() if count > 1]
    note(report, "Duplicate ids of different sequences, all of which were kept", repeated)
    spellings = defaultdict(list)
    sizes = Counter(label.family for protein in proteins for label in protein.labels)
    if len(sizes) > 20 and sizes.total() < 1.1 * len(sizes):
        report.append(f"Nearly every family has one member. Check that these are families: {examples(sizes)}")
    for family in sizes:
        spellings[family.casefold()].append(family)
    alike = [" and ".join(names) for names in spellings.values() if len(names) > 1]
    note(report, "Families that differ only in letter case, and were kept apart", alike)
