"""Ids, families and coordinates, from the text of a cell or of a header."""

import re
import unicodedata
from functools import lru_cache

from classifier.core.references import Label
from classifier.errors import InputError
from classifier.reading import limits

NON_MEMBER = "-"
EC_NUMBER = r"[1-7](?:\.(?:n?\d+|-)){3}"
NO_VALUE = {"", "-", "\u2013", "\u2014", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}

_PFAM = re.compile(r"(PF\d{5})(?:\.\d+)?", re.IGNORECASE)
_PFAM_LIST = re.compile(rf"(?:{_PFAM.pattern}[\s,|+]*)+", re.IGNORECASE)
_KEGG_PREFIX = re.compile(r"\bko:(?=K\d{5})")
_PLACED = re.compile(r"([A-Za-z]+\d\w*+)\((\d{1,6})-(\d{1,6})\)")  # As dbCAN writes: GH25(447-633).
_PLACED_LIST = re.compile(rf"(?:{_PLACED.pattern}\+?)+")
_CROSS_REFERENCE = re.compile(r'(?:^|\."*;)"*([\w.:]*\d[\w.:]*+); ([^;"]*[^;".])')
_SPOILT = re.compile(  # By a spreadsheet, which also takes SEPT2 and MARCH1 for dates.
    r"#(?:REF!|VALUE!|NAME\?|DIV/0!)|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$|\d\d?-(?:Mar|Sep|Oct|Dec)$"
)
_DECIMAL_NUMBER = re.compile(r"(?!\d{1,3}[.,]000$)\+?\d{1,9}(?:[.,]\d{1,20})?(?:[eE]\+?0?\d)?")
_GROUPED_NUMBER = re.compile(r"(\d{1,3})(?:[\s'\u2019]|[,.](?!000$))(\d{3})(?:[.,]0{1,2})?")


@lru_cache(maxsize=1 << 16)
def parse_labels(text: str) -> tuple[Label, ...]:
    """Families are joined by ";". A Pfam accession loses its version, so that releases agree."""
    labels: list[Label] = []
    for part in cross_references(text) or text.split(";"):
        part = _KEGG_PREFIX.sub("", tidy_text(part))
        if len(part) > limits.MAX_ID or _SPOILT.match(part):
            raise InputError(
                f"{part[:40]!r} cannot be a family, and a spreadsheet may have changed it. "
                "Correct it, or leave it empty."
            )
        if "\ufffd" in part:  # Two families could differ in just the letters that were lost.
            raise InputError(f"The family {part[:40]!r} is not written in UTF-8. Save the file as UTF-8.")
        if _PFAM_LIST.fullmatch(part):
            labels += map(Label, _PFAM.findall(part.upper()))
        elif _PLACED_LIST.fullmatch(part):
            labels += (placed(family, start, end) for family, start, end in _PLACED.findall(part))
        elif part.lower() not in NO_VALUE:
            labels.append(Label(part))
    return tuple(dict.fromkeys(labels))


def cross_references(text: str) -> dict[str, str]:
    """The families and their names in UniProt's full form: `"PF00005; ABC_tran; 1.";`."""
    is_full = ";" in text and "." in text and re.search(r'\."*;|\."$|; \d+\.$', text := tidy_text(text))
    return dict(_CROSS_REFERENCE.findall(text)) if is_full else {}


def placed(family: str, start: str, end: str) -> Label:
    first, last = _coordinate("start", start), _coordinate("end", end)
    if not 1 <= first <= last:
        raise InputError(
            f"The family runs from {first} to {last}. Coordinates count residues from 1, "
            "and the start comes first."
        )
    return Label(family, first, last)


def tidy_text(text: str) -> str:
    """One line of printable text, fit for any cell of a result."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def protein_id(cell: str) -> str:
    """People copy a whole header, mark and all, into the id column."""
    if cell.isascii() and cell.isalnum():
        return cell[: limits.MAX_ID]
    return "".join(tidy_text(cell).removeprefix(">").split()[:1])[: limits.MAX_ID]


def _coordinate(column: str, cell: str) -> int:
    if cell.isdecimal() and len(cell) < 10:
        return int(cell)
    # "1,400" can only be a whole number; "12.000" could be either of two.
    if grouped := _GROUPED_NUMBER.fullmatch(cell):
        return int(grouped[1] + grouped[2])
    if _DECIMAL_NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    raise InputError(
        f"The family has {cell[:40]!r} as its {column}. Give both start and end as plain whole numbers, "
        "or leave both empty."
    )
