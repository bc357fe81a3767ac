"""Family labels, from a cell or a header's word, and the tables that give labels and names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from classifier.core.references import Annotations, Family, Label
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.tables import Table

NON_MEMBER = "-"
LABEL_COLUMNS = ("family", "start", "end", "family_name", "family_description")

_NO_VALUE = {"", "-", "\u2013", "\u2014", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_PFAM = re.compile(r"(PF\d{5})(?:\.\d+)?", re.IGNORECASE)
_PFAM_LIST = re.compile(rf"(?:{_PFAM.pattern}[\s,|]*)+", re.IGNORECASE)
_DECIMAL_NUMBER = re.compile(r"(?!\d{1,3}[.,]000$)\+?\d{1,9}(?:[.,]\d{1,20})?(?:[eE]\+?0?\d)?")
_GROUPED_NUMBER = re.compile(r"(\d{1,3})(?:[\s'\u2019]|[,.](?!000$))(\d{3})(?:[.,]0{1,2})?")
_FORMULA_ERROR = re.compile(r"#(?:REF!|VALUE!|NAME\?|DIV/0!)")


class LabelRow(NamedTuple):
    line: int
    id: str
    labels: tuple[Label, ...]
    annotations: Annotations = ()
    non_member: bool = False


@lru_cache(maxsize=1 << 16)
def parse_labels(text: str) -> tuple[Label, ...]:
    """Families are joined by ";". A Pfam accession loses its version, so that releases agree."""
    families = []
    for part in text.split(";"):
        part = tidy_text(part)
        if len(part) > limits.MAX_ID or _FORMULA_ERROR.match(part):
            raise InputError(f"{part[:40]!r} cannot be a family. Correct it, or leave it empty.")
        if "\ufffd" in part:  # Two families could differ in just the letters that were lost.
            raise InputError(f"The family {part[:40]!r} is not written in UTF-8. Save the file as UTF-8.")
        if _PFAM_LIST.fullmatch(part):
            families += _PFAM.findall(part.upper())
        elif part.lower() not in _NO_VALUE:
            families.append(part)
    return tuple(map(Label, dict.fromkeys(families)))


def tidy_text(text: str) -> str:
    """One line of printable text, fit for any cell of a result."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_label_rows(table: Table, families: dict[str, Family]) -> Iterator[LabelRow]:
    """Yield every row, also those with no family. Names that the table gives go into `families`."""
    table = _with_default_columns(table)
    others = table.others("id", "sequence", *LABEL_COLUMNS)
    for line, (name, *cells) in table.select("id", *LABEL_COLUMNS, *others.values()):
        labels = labels_of_row(line, cells[:5], families)
        yield LabelRow(line, protein_id(name), labels, annotations(others, cells[5:]), cells[0] == NON_MEMBER)


def annotations(names: Iterable[str], cells: Iterable[str]) -> Annotations:
    pairs = zip(names, cells, strict=True)
    return tuple((tidy_text(name), tidy_text(cell)) for name, cell in pairs if cell.lower() not in _NO_VALUE)


def labels_of_row(line: int, cells: list[str], families: dict[str, Family]) -> tuple[Label, ...]:
    """Read the cells of LABEL_COLUMNS."""
    family, start, end, name, description = cells
    labels = parse_labels(family)
    if (name or description) and len(labels) == 1 and labels[0].family not in families:
        families[labels[0].family] = _family(labels[0].family, name, description)
    if not labels or (start.lower() in _NO_VALUE and end.lower() in _NO_VALUE):
        return labels
    first, last = _coordinate(line, "start", start), _coordinate(line, "end", end)
    if not 1 <= first <= last:
        raise InputError(
            f"Line {line} runs from {first} to {last}. Coordinates count residues from 1, "
            "and the start comes first."
        )
    return tuple(Label(label.family, first, last) for label in labels)


def check_fit(row: LabelRow, sequence: str) -> None:
    if sequence and row.labels and row.labels[0].end > len(sequence):
        raise InputError(
            f"Line {row.line} ends at {row.labels[0].end:,}, but {row.id} has {len(sequence):,} residues. "
            "Coordinates count the protein's residues, without gaps. Correct them, or leave them out."
        )


def protein_id(cell: str) -> str:
    """People copy a whole header, mark and all, into the id column."""
    if cell.isascii() and cell.isalnum():
        return cell[: limits.MAX_ID]
    return "".join(tidy_text(cell).removeprefix(">").split()[:1])[: limits.MAX_ID]


def read_families(table: Table) -> Iterator[Family]:
    """A table with the columns family, name, and optionally description and clan; or Pfam's clans table."""
    columns = table.columns or {"family": 0, "name": 1, "description": 2}
    for column, stand_in in (
        ("family", "id"),
        ("name", "family_name"),
        ("description", "family_description"),
    ):
        if column not in columns and stand_in in columns:
            columns = columns | {column: columns[stand_in]}
    if "family" not in columns or not columns.keys() & {"name", "description", "clan", "parent"}:
        raise InputError("A table of families needs a header with the columns 'family' and 'name'.")
    table = table._replace(columns=columns)
    own = ("family", "name", "description", "clan", "parent")
    others = table.others(*own)
    for _, (family, name, description, clan, parent, *cells) in table.select(*own, *others.values()):
        for label in parse_labels(family):
            yield _family(label.family, name, description, clan)._replace(
                parent="".join(label.family for label in parse_labels(parent)[:1]),
                annotations=annotations(others, cells),
            )


def with_ancestors(present: set[str], named: dict[str, Family]) -> dict[str, Family]:
    """What is known of these families and of their parents, which need no members or row of their own."""
    settled: set[str] = set()
    for family in named:
        path: dict[str, None] = {}
        while family in named and family not in settled:
            if family in path:
                circle = [*path][[*path].index(family) :]
                raise InputError(f"The parents go in a circle: {' > '.join([*circle[:9], family])}.")
            path[family] = None
            family = named[family].parent
        settled.update(path)
    kept = {}
    for family in sorted(present & named.keys()):
        while family and family not in kept:
            kept[family] = named.get(family, Family(family))
            family = kept[family].parent
    return kept


def _family(family: str, *texts: str) -> Family:
    tidied = (tidy_text(text[: limits.MAX_DESCRIPTION]) for text in texts)
    name, description, clan, *_ = *("" if text in ("-", "\\N") else text for text in tidied), ""
    return Family(family, name, description, clan)


def _with_default_columns(table: Table) -> Table:
    """Without a header, two columns are id and family, and four add start and end."""
    if not table.columns:
        return Table({"id": 0, "family": 1, "start": 2, "end": 3}, _two_or_four_columns(table))
    columns = table.columns
    for column, stand_in in (("id", "name"), ("id", "sequence"), ("family", "family_name")):
        if column not in columns and stand_in in columns:
            columns = columns | {column: columns[stand_in]}
    if not columns.keys() >= {"id", "family"}:
        raise _no_header()
    return table._replace(columns=columns)


def _two_or_four_columns(table: Table) -> Iterator[tuple[int, list[str]]]:
    for line, cells in table.rows:
        if len(filled := [cell for cell in cells if cell.strip()]) == 3 or len(filled) > 4:
            raise _no_header()
        yield line, cells


def _no_header() -> InputError:
    return InputError(
        "A table of labels needs a header with the columns 'id' and 'family', "
        "and optionally 'start' and 'end'."
    )


def _coordinate(line: int, column: str, cell: str) -> int:
    if cell.isdecimal() and len(cell) < 10:
        return int(cell)
    # "1,400" can only be a whole number; "12.000" could be either of two.
    if grouped := _GROUPED_NUMBER.fullmatch(cell):
        return int(grouped[1] + grouped[2])
    if _DECIMAL_NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    raise InputError(
        f"Line {line} has {cell[:40]!r} as its {column}. Give both start and end as plain whole numbers, "
        "or leave both empty."
    )
