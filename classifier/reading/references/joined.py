"""Families joined by ",", "+" or "|". Names hold these too: "L,D-transpeptidase", "Na+/H+ antiporter"."""

import re

from classifier.core.references import Choice, Label, Reference
from classifier.reading.choices import UnclearError, note, samples
from classifier.reading.references.entries import Entry
from classifier.reading.references.wording import CODE

_MARKS = ",+|"
_POSITION = r"(?:\d\d?[A-Za-z]?|[A-Z]|cis|trans|alpha|beta)'*"
_CHEMICAL = re.compile(
    rf"(?<![A-Za-z\d]){_POSITION},{_POSITION}[-,)]"
    r"|\S\+(?:[ /)\]-]|$)|\([^()]*[,+|][^()]*\)"
)


def split_joined(entries: list[Entry], families: set[str], separator: str, found: Reference) -> None:
    """Splits those of `families` that are lists, in the entries. `separator` settles which marks join."""
    report = found.report
    marked = sorted(family for family in families if any(mark in family for mark in separator or _MARKS))
    if separator:
        lists = {family: _parts(family, separator) for family in marked}
    else:
        lists = _lists(
            [family for family in marked if family not in found.families], {*families, *found.families}
        )
    note(report, "Lists of families, which were split", list(lists))
    if not separator:
        whole = [repr(family) for family in marked if family not in lists and "," in family]
        note(report, "Families with a comma in their name, which --family-separator , would split", whole)
    for number, entry in enumerate(entries if lists else ()):
        if any(label.family in lists for label in entry.labels):
            labels = (Label(part, *span) for name, *span in entry.labels for part in lists.get(name, [name]))
            entries[number] = entry._replace(labels=tuple(dict.fromkeys(labels)))


def _parts(family: str, marks: str) -> list[str]:
    return list(filter(None, map(str.strip, re.split(f"[{re.escape(marks)}]", family))))


def _lists(marked: list[str], known: set[str]) -> dict[str, list[str]]:
    """A table has one habit, so the plain cases decide the doubtful ones."""
    lists, doubtful, names = {}, {}, 0
    for family in marked:
        parts = _parts(family, _MARKS)
        if parts and all(map(CODE.fullmatch, parts)):
            lists[family] = parts
        elif len(parts) < 2 or _CHEMICAL.search(family.replace(" + ", "+")):
            continue
        elif known.issuperset(parts) or (" " not in family and not known.isdisjoint(parts)):
            lists[family] = parts
        elif re.search(r", (?:[a-z]{4,}|[A-Z]+-[a-z])", family) or (
            " " in family and known.isdisjoint(parts)
        ):
            names += 1
            doubtful[family] = parts
        else:
            doubtful[family] = parts
    if len(lists) > names:
        return lists | doubtful
    if names:  # Such as "ABC transporter, permease", where both parts happen to be families too.
        return {f: parts for f, parts in lists.items() if " " not in f or all(map(CODE.fullmatch, parts))}
    if doubtful:
        marks = "".join(mark for mark in _MARKS if any(mark in family for family in doubtful))
        split = samples(part for parts in doubtful.values() for part in parts)
        raise UnclearError(
            f"{next(iter(doubtful))[:70]!r} may be one family or several.",
            [
                Choice("family_separator", marks, "Several families", split),
                Choice("family_separator", ";", "One family", samples(map(repr, doubtful))),
            ],
        )
    return lists
