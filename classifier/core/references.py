"""Labelled references as the readers hand them over."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

Annotations = tuple[tuple[str, str], ...]
"""Names and values: `product`, `gene`, `organism`, `ec` and `go` (joined by ";"), and a user's own."""


class Label(NamedTuple):
    """A family of a reference protein. Coordinates are 1-based and inclusive, or both 0 if unknown."""

    family: str
    start: int = 0
    end: int = 0


class Protein(NamedTuple):
    """A reference protein. A repeated domain has a label for each copy, and a known non-member has none."""

    id: str
    sequence: str
    labels: tuple[Label, ...]
    annotations: Annotations = ()

    @property
    def families(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label.family for label in self.labels))


class Family(NamedTuple):
    id: str
    name: str = ""
    description: str = ""
    clan: str = ""
    parent: str = ""  # The id of a wider class, which need have no members of its own.
    annotations: Annotations = ()  # Also `interpro` and `interpro_name`.


class Layout(NamedTuple):
    """Where ids and families are, for files that do not tell. Each field is an option of `ratvec build`."""

    id_column: str = ""  # A name, or a number from 1.
    family_column: str = ""
    header_pattern: str = ""  # Groups named `id` and `family`; other named groups become annotations.
    family_from_filename: bool = False
    family_separator: str = ""  # Each of its characters joins families, besides ";".
    sheet: str = ""


class Choice(NamedTuple):
    """One way to set a field of `Layout`, with some of the values that it would give."""

    option: str
    value: str
    title: str
    samples: tuple[str, ...]
    taken: bool = False


class Origin(NamedTuple):
    """What one file or sheet gave, and what else it could have given."""

    file: str
    summary: str
    choices: tuple[Choice, ...] = ()


@dataclass
class Reference:
    """What a model is built from."""

    proteins: list[Protein]
    # Only those of which more than the id is known.
    families: dict[str, Family] = field(default_factory=dict)
    report: list[str] = field(default_factory=list)  # Duplicates, conflicts and what was left out.
    terms: dict[str, str] = field(default_factory=dict)  # The names of GO terms.
    hmms: dict[str, Any] = field(default_factory=dict)  # A library's profiles (pyhmmer's), by family.
    origins: list[Origin] = field(default_factory=list)
    source: dict[str, str] = field(default_factory=dict)  # The `credit` and `caveat` of an extended model.
