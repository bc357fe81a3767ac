"""Proteins as their sources give them, and the fields of a row or a header read as labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from classifier.core.references import Annotations, Choice, Family, Label, Reference
from classifier.errors import InputError
from classifier.reading.choices import examples
from classifier.reading.labels import NO_VALUE, NON_MEMBER, cross_references, parse_labels, placed
from classifier.reading.references import names
from classifier.reading.references.annotations import Annotator, value
from classifier.reading.residues import clean_residues, read_residues

FRAGMENT = "as fragments"
NO_ID = "(no id)"  # The alias of a sequence from a table that has nothing else.
# Annotation tools write "-" where they found nothing, which says little about the protein.
_TOOLS_COLUMNS = {"ko", "keggko", "cog", "cazy", "eggnogogs", "hmmer", "diamond", "dbcansub"}


class Entry(NamedTuple):
    id: str
    sequence: str  # Empty when it cannot be used.
    labels: tuple[Label, ...]
    fault: str = ""  # Why it is left out, in the report's words.
    annotations: Annotations = ()
    non_member: bool = False  # Known to be in none of the families.
    alias: str = ""  # The header's first word, where the id is only a part of it.


@dataclass
class Part:
    """What one file or sheet gave, and how."""

    name: str
    entries: list[Entry]
    how: str
    choices: tuple[Choice, ...] = ()
    may_join: bool = False  # Whether a family's text may be a list.


def make_entry(name: str, text: str, labels: tuple[Label, ...], annotations: Annotations = ()) -> Entry:
    if sequence := clean_residues(text):
        return Entry(name, sequence, labels, "", annotations)
    sequence, _, notes, _ = read_residues(text)
    return Entry(name, sequence, labels, "" if sequence else fault_of(notes[0]), annotations)


def fault_of(note: str) -> str:
    return (
        "as too short or too long"
        if "too short" in note or "too long" in note
        else "with no readable sequence"
    )


def check_fit(labels: Iterable[Label], entry: Entry) -> None:
    for label in labels:
        if entry.sequence and label.end > len(entry.sequence):
            raise InputError(
                f"The family ends at {label.end:,}, but {entry.id} has {len(entry.sequence):,} residues. "
                "Coordinates count the protein's residues, without gaps. Correct them, or leave them out."
            )


def family_examples(entries: Iterable[Entry]) -> str:
    return examples(label.family for entry in entries for label in entry.labels) or "none"


class Fields:
    """Reads rows with these titles. What they say of families and of GO terms goes into `found`."""

    def __init__(
        self,
        titles: Sequence[str],
        family: int | None,
        others: Iterable[int],
        found: Reference,
        tool: str = "",
    ) -> None:
        """`others` are the places that hold the id or the sequence."""
        taken = {family, *others}
        free = ["" if place in taken else title for place, title in enumerate(titles)]
        self._width, self._family, self._families = (
            max(len(titles), (family or 0) + 1),
            family,
            found.families,
        )
        self._start, self._end = names.place(free, "start"), names.place(free, "end")
        # UniProt's id mapping calls the id that was asked for "From".
        asked = self._end is None and self._start is not None and names.plain(free[self._start]) == "from"
        if asked or names.places(free, "place"):
            self._start = self._end = None
        self._about = [names.place(free, role) for role in ("family_name", "family_description", "clan")]
        self._about.append(names.place(free, "parent"))
        taken |= {self._start, self._end, *self._about}
        left = {place: title for place, title in enumerate(free) if title and place not in taken}
        if not names.places(free, "product") and (place := names.place(free, "description")) is not None:
            left[place] = "product"
        of_family = {place: title[7:] for place, title in left.items() if title.startswith("family:")}
        self._of_family = Annotator(of_family, found.terms)
        own = {place: title for place, title in left.items() if place not in of_family}
        self._own = Annotator(own, found.terms, from_uniprot=tool == "UniProt")
        title = titles[family] if family is not None and family < len(titles) else ""
        from_tool = (
            names.places([title], "pfam", "ec", "go", "interpro") or names.plain(title) in _TOOLS_COLUMNS
        )
        self._non_member = None if tool or from_tool else NON_MEMBER
        self._describes = bool(of_family) or any(place is not None for place in self._about)
        self._seen: set[str] = set()

    @property
    def extras(self) -> str:
        """For the report."""
        coordinates = "; with coordinates" if self._start is not None else ""
        shown = self._own.names
        more = f" and {len(shown) - 8} more" if len(shown) > 8 else ""
        return coordinates + (f"; annotations: {', '.join(shown[:8])}{more}" if shown else "")

    def read(self, cells: list[str]) -> tuple[tuple[Label, ...], Annotations, bool]:
        """The labels, the annotations, and whether it is a known non-member."""
        if len(cells) < self._width:
            cells += [""] * (self._width - len(cells))
        text = "" if self._family is None else cells[self._family]
        labels = parse_labels(text)
        if text not in self._seen:
            self._describe(text, labels, cells)
        start, end = ("" if place is None else cells[place] for place in (self._start, self._end))
        if labels and (start or end) and not (start.lower() in NO_VALUE and end.lower() in NO_VALUE):
            labels = tuple(placed(label.family, start, end) for label in labels)
        return labels, self._own.read(cells), text == self._non_member

    def _describe(self, text: str, labels: tuple[Label, ...], cells: list[str]) -> None:
        for family, name in cross_references(text).items():
            self._families.setdefault(family, Family(family, value("name", name)))
        if self._describes and len(labels) == 1:
            name, description, clan, parent = ("" if p is None else value("", cells[p]) for p in self._about)
            notes = self._of_family.read(cells)
            if not (name or description or clan or parent or notes):
                return  # A later row may say more.
            family = labels[0].family
            self._families.setdefault(
                family, Family(family, name, description, clan, parent_id(parent), notes)
            )
        self._seen.add(text)


def parent_id(text: str) -> str:
    if len(parents := parse_labels(text)) > 1:
        raise InputError(f"{text[:60]!r} names several parents. A family has one at most.")
    return parents[0].family if parents else ""
